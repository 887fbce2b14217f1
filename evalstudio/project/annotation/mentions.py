"""Starting coreference from what a project already knows about the same texts."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.chain_edits import adopt
from evalstudio.annotations.chains import CHAINS
from evalstudio.annotations.spans import SPANS, Span
from evalstudio.core.datasets import Role
from evalstudio.core.errors import ProjectError
from evalstudio.core.items import Item
from evalstudio.formats.coref.documents import Tokenization
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.store.store import Store
from evalstudio.tasks.aligning.offset_mapping import carry_spans, letters


def with_treebank(store: Store, dataset: str, item_id: int, answer: Answer) -> Answer:
    """A first answer with the CoNLL-U rows that a person's layer has, so that it exports with them."""
    if answer.words or answer.spans:
        return answer
    layers = [layer for layer in store.layers.all(dataset) if layer.role is not Role.SYSTEM]
    for layer in sorted(layers, key=lambda layer: layer.role is not Role.GOLD):
        if words := store.answers.get(dataset, layer.name, item_id).words:
            # Bridging links name that layer's chains.
            kept = (
                "|".join(e for e in word.misc.split("|") if not e.startswith("Bridge=")) for word in words
            )
            rows = (replace(word, misc=misc or "_") for word, misc in zip(words, kept, strict=True))
            return replace(answer, words=tuple(rows))
    return answer


def zero_mention(item: Item, answer: Answer, offset: int, before: bool) -> Span:
    """A zero mention before or after the word that has an edge at `offset`. It may be one of the answer's.

    It lies where CoNLL-U would put it: at the end of the word before it, or at the start of a sentence.
    If the answer's treebank has an empty node there that is no mention yet, it stands on that.
    """
    split = Tokenization(item, [*answer.spans, Span(offset, offset)])
    if not split.tokens:
        return Span(offset, offset)
    index = bisect_right(split.tokens, offset if before else offset - 1, key=lambda token: token[0]) - 1
    index = max(index, 0)
    if not before:
        place = split.tokens[index][1]
    elif any(sentence[0] == index for sentence in split.sentences):
        place = split.tokens[index][0]
    else:
        place = split.tokens[index - 1][1]
    there = [span for span in answer.spans if span.start == span.end == place]
    nodes = [node for node, word in enumerate(answer.words) if word.is_empty and word.start == place]
    taken = {node for span in there for node in span.words or nodes[:1]}
    if free := [node for node in nodes if node not in taken]:
        return Span(place, place, words=(free[0],), head=free[0])
    return there[0] if there else Span(place, place)


def entity_datasets(store: Store) -> list[str]:
    """Those whose spans are not mentions in chains."""
    schemes = {dataset.name: scheme_of(store, dataset.name) for dataset in store.datasets.all()}
    return [name for name, scheme in schemes.items() if SPANS in scheme and CHAINS not in scheme]


def same_texts(store: Store, items: Sequence[Item], source: str) -> list[tuple[Item, Item]]:
    """Each of these items that the dataset `source` has too, however it is spaced, with the match there."""
    by_letters = {letters(item.text): item for item in reversed(store.items.all(source))}
    return [(item, match) for item in items if (match := by_letters.get(letters(item.text)))]


def start_from_entities(
    store: Store, dataset: str, layer: str, source: str, source_layer: str, item_id: int | None = None
) -> int:
    """Make each span of another dataset's layer a mention in a chain of its own, as one undo step.

    Works on one document, or on all that are not done yet. Returns how many mentions were added.
    """
    pairs = same_texts(
        store, store.items.all(dataset) if item_id is None else [store.items.get(item_id)], source
    )
    if not pairs:
        raise ProjectError(f"The dataset {source!r} has none of these texts.")
    if source_layer not in {known.name for known in store.layers.all(source)}:
        raise ProjectError(f"The dataset {source!r} has no layer named {source_layer!r}.")
    source_answers = store.answers.all(source, source_layer, [match.id for _, match in pairs])
    answers, added = {}, 0
    for item, match in pairs:
        old = store.answers.get(dataset, layer, item.id)
        if old.done and item_id is None:
            continue
        spans = carry_spans(source_answers.get(match.id, NO_ANSWER), match, item).spans
        new = adopt(with_treebank(store, dataset, item.id, old), spans, source_layer)
        if len(new.spans) > len(old.spans):
            added += len(new.spans) - len(old.spans)
            answers[item.id] = (
                replace(new, status=Status.IN_PROGRESS) if old.status is Status.NOT_STARTED else new
            )
    if answers:
        store.answers.put_many(dataset, layer, answers, f"Start from the entities of {source_layer}")
    return added
