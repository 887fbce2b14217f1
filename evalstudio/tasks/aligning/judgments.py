"""Joining other people's judgments to a dataset that has the segments and the systems' texts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.checks import DAMAGED
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.judgments import ErrorSpan, Judgment, unmatched_verdicts
from evalstudio.annotations.protocols import subject_of
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.text.languages import main_script, script_of_language
from evalstudio.core.text.offsets import Utf16
from evalstudio.formats.human.esa import LINE
from evalstudio.formats.human.judgments import name_key
from evalstudio.formats.human.mqm import moved_span, same_wording
from evalstudio.tasks.aligning.alignment import match_items
from evalstudio.tasks.ranking import LANGUAGES


def join_judgments(dataset: Corpus, incoming: Corpus) -> Corpus:
    """The file's corpus in the dataset's terms: its items, its names for the systems, and its offsets."""
    notes, incoming = list(incoming.notes), _with_known_judges(dataset, incoming)
    has_texts = any(item.text for item in dataset.items) or any(_has_texts(layer) for layer in dataset.layers)
    by_line = has_texts and all(LINE in item.meta and not item.text for item in incoming.items)
    kept = _one_language(dataset, incoming, notes) if has_texts else list(range(len(incoming.items)))
    places = (
        _by_line(dataset, incoming, kept) if by_line else _by_text_or_id(dataset, incoming, kept, has_texts)
    )
    stored = {layer.layer.name: layer for layer in dataset.layers}
    judgments = [j for read in incoming.layers for index in kept for j in read.answers[index].judgments]
    names = _names({name for j in judgments for name in (j.first, j.second) if name}, dataset, notes)
    names |= _same_references(dataset, incoming, places, names, notes)

    def text(layer: str, index: int) -> str:
        return stored[layer].answers[places[index]].text if layer in stored and index in places else ""

    judged_texts = {read.layer.name: read.answers for read in incoming.layers}
    overruns = again = 0

    def moved(judgment: Judgment, index: int) -> Judgment:
        nonlocal overruns
        first, errors = names[judgment.first], judgment.errors
        if judgment.check == DAMAGED:
            pass  # Its spans lie on a text that neither the file nor the dataset has.
        elif by_line and errors and (judged := text(first, index)):
            units = Utf16(judged)
            overruns += sum((error.end or 0) > units.length for error in errors)
            errors = tuple(_in_points(error, units) for error in errors)
        elif errors and (known := text(first, index)):
            theirs = judged_texts[judgment.first][index].text
            errors = tuple(_in_text(error, theirs, known) for error in errors)
        return replace(judgment, first=first, second=names.get(judgment.second, ""), errors=errors)

    layers = []
    for read in incoming.layers:
        name, answers = names.get(read.layer.name, read.layer.name), []
        for index in kept:
            answer = read.answers[index]
            old = stored[name].answers[places[index]] if name in stored and index in places else NO_ANSWER
            if answer.judgments:
                new = [moved(judgment, index) for judgment in answer.judgments]
                # Preferences add to a judge's earlier ones, as in one file. A rating replaces the last.
                preferences = [j for j in old.judgments if j.outcome]
                # A skip in an older file must not undo a verdict.
                given = {subject_of(j) for j in old.judgments if not j.skipped}
                new = [j for j in new if not (j.skipped and subject_of(j) in given)]
                new = [j for j in new if not j.outcome] + unmatched_verdicts(
                    (j for j in new if j.outcome), preferences
                )
                again += sum(subject_of(j) in map(subject_of, preferences) for j in new)
                others = [j for j in old.judgments if j.outcome or subject_of(j) not in map(subject_of, new)]
                seconds = max(answer.seconds, old.seconds)
                answer = replace(
                    answer, judgments=(*others, *new), texts=old.texts, note=old.note, seconds=seconds
                )
            elif answer.texts and old.texts:
                if not same_wording(answer.text, old.text):
                    cause = f"The translation that was judged is not the one in the layer {name!r}"
                    remedy = "Import the judgments into a dataset of their own, or rename the layer."
                    raise InputError(cause, incoming.file, incoming.line(index), remedy)
                answer = NO_ANSWER
            answers.append(answer)
        if read.layer.name in names:
            layers.append(LayerAnswers(stored[name].layer if name in stored else read.layer, answers))
        elif any(answer is not NO_ANSWER for answer in answers):
            layers.append(LayerAnswers(read.layer, answers))
    if again:
        notes.append(
            f"Verdicts on pairs that their judge had compared before: {again:,}. The earlier ones count too."
        )
    if overruns:
        notes.append(f"Spans that ran past the end of their text were cut short: {overruns:,}.")
    if has_texts and (blank := [f.layer.name for f in layers if _lacks_texts(f, stored)]):
        notes.append(f"The dataset has no texts of {', '.join(blank)}. Their judgments count all the same.")
    items = [dataset.items[places[index]] if index in places else incoming.items[index] for index in kept]
    lines = [incoming.line(index) or 0 for index in kept]
    return replace(incoming, items=items, layers=layers, notes=notes, lines=lines)


def _with_known_judges(dataset: Corpus, incoming: Corpus) -> Corpus:
    """The file's corpus, with its judges' names spelt as the dataset has them."""
    known = [stored.layer.name for stored in dataset.with_role(Role.ANNOTATOR)]
    spellings = {name_key(name): name for name in known}

    def respelt(layer: Layer) -> Layer:
        is_other = layer.role is Role.ANNOTATOR and layer.name not in known
        return replace(layer, name=spellings.get(name_key(layer.name), layer.name)) if is_other else layer

    return replace(incoming, layers=[replace(read, layer=respelt(read.layer)) for read in incoming.layers])


def _has_texts(layer: LayerAnswers) -> bool:
    return any(answer.texts for answer in layer.answers)


def _lacks_texts(read: LayerAnswers, stored: dict[str, LayerAnswers]) -> bool:
    return read.layer.role is not Role.ANNOTATOR and not _has_texts(stored.get(read.layer.name, read))


def _in_points(error: ErrorSpan, units: Utf16) -> ErrorSpan:
    if error.start is None or error.end is None:
        return error
    # The last unit of the span may be either half of a character.
    start, last = (units.to_points(min(unit, units.length - 1)) for unit in (error.start, error.end - 1))
    return replace(error, start=start, end=last + 1)


def _in_text(error: ErrorSpan, judged: str, known: str) -> ErrorSpan:
    if error.start is None or error.end is None or error.in_source or not judged:
        return error
    start, end = moved_span((error.start, error.end), judged, known)
    return replace(error, start=start, end=end)


def _one_language(dataset: Corpus, incoming: Corpus, notes: list[str]) -> list[int]:
    """The positions of the file's items that are in the dataset's language."""
    of_item = [item.meta.get(LANGUAGES, "") for item in incoming.items]
    pairs = sorted(set(of_item))
    if len(pairs) > 1:
        script = main_script(answer.text for layer in dataset.layers for answer in layer.answers[:200])
        fitting = [pair for pair in pairs if script_of_language(pair.split("-")[-1]) in (script, "")]
        if len(fitting) != 1 or not script_of_language(fitting[0].split("-")[-1]):
            cause = f"It holds several language pairs: {', '.join(pairs)}"
            raise InputError(
                cause, incoming.file, remedy=f"Give the dataset's target language{flag('--lang')}."
            )
        notes.append(f"Of {', '.join(pairs)}, only {fitting[0]} is in the dataset's script, and was kept.")
        pairs = fitting
    return [index for index, pair in enumerate(of_item) if pair == pairs[0]]


def _by_line(dataset: Corpus, incoming: Corpus, kept: Sequence[int]) -> dict[int, int]:
    places = {index: int(incoming.items[index].meta[LINE]) for index in kept}
    remedy = "Import the whole test set, in its own order and with any canary line, before its ratings."
    for index, place in places.items():
        if place >= len(dataset.items):
            cause = f"It rates line {place:,}, counted from 0, of a dataset of {len(dataset.items):,}"
            raise InputError(cause, incoming.file, incoming.line(index), remedy)
    known = {item.meta.get("document") for item in dataset.items}
    for index, place in places.items():
        theirs, ours = incoming.items[index].meta.get("document"), dataset.items[place].meta.get("document")
        if theirs and theirs in known and theirs != ours:
            cause = f"It puts line {place:,} in the document {theirs!r}, but the dataset has it in {ours!r}"
            raise InputError(cause, incoming.file, incoming.line(index), remedy)
    return places


def _by_text_or_id(dataset: Corpus, incoming: Corpus, kept: Sequence[int], has_texts: bool) -> dict[int, int]:
    items = [incoming.items[index] for index in kept]
    if any(item.text for item in items):
        # They are matched as gold would be, so that texts which differ never match by position.
        places = match_items(dataset.items, Corpus(items, [LayerAnswers(Layer(role=Role.GOLD), ())]))
        return {kept[index]: place for index, place in places.items()}
    keys = {item.key: place for place, item in enumerate(dataset.items)}
    for index, item in zip(kept, items, strict=True):
        if has_texts and item.key not in keys:
            cause = f"The dataset has no segment with the id {item.key!r}"
            remedy = f"Use its ids (the first is {dataset.items[0].key!r}), or give each segment's source."
            raise InputError(cause, incoming.file, incoming.line(index), remedy)
    return {index: keys[item.key] for index, item in zip(kept, items, strict=True) if item.key in keys}


def _same_references(
    dataset: Corpus, incoming: Corpus, places: dict[int, int], names: dict[str, str], notes: list[str]
) -> dict[str, str]:
    """The dataset's name for each judged reference that it has under another. A copy would count as two."""
    renamed: dict[str, str] = {}
    new = set(names.values()) - {stored.layer.name for stored in dataset.layers}
    for read in (read for read in incoming.with_role(Role.GOLD) if read.layer.name in new):
        texts = {
            place: read.answers[index].text for index, place in places.items() if read.answers[index].texts
        }
        for gold in dataset.with_role(Role.GOLD):
            free = gold.layer.name not in (*names.values(), *renamed.values())
            if free and texts and all(same_wording(t, gold.answers[p].text) for p, t in texts.items()):
                renamed[read.layer.name] = gold.layer.name
                notes.append(f"Matched by its texts: {read.layer.name} is {gold.layer.name}.")
                break
    return renamed


def _names(judged: set[str], dataset: Corpus, notes: list[str]) -> dict[str, str]:
    """The layer for each system: `hyp.GPT-4` for `GPT-4`, `ref.A` for `refA`; but `IKUN-C` is not `IKUN`."""

    def spellings(layer: str) -> set[str]:
        # A file's name adds parts between dots; a dot between digits belongs to a version.
        parts = re.split(r"(?<!\d)\.|\.(?!\d)|/", name_key(layer))
        runs = (parts[start:end] for start in range(len(parts)) for end in range(start + 1, len(parts) + 1))
        return {"".join(run).casefold() for run in runs}

    layers = [stored.layer.name for stored in dataset.layers if stored.layer.role is not Role.ANNOTATOR]
    fits = {
        name: [
            layer
            for layer in layers
            if layer not in judged and max(spellings(name), key=len) in spellings(layer)
        ]
        for name in sorted(judged - set(layers))
    }
    # The same name in another Unicode form comes before any that only contains it.
    same = {name_key(layer): [layer] for layer in layers if layer not in judged}
    fits = {name: same.get(name_key(name), fitting) for name, fitting in fits.items()}
    wanted = Counter(layer for fitting in fits.values() for layer in fitting)
    renamed = {name: fitting[0] for name, fitting in fits.items() if [wanted[f] for f in fitting] == [1]}
    if told := [f"{name} is {layer}" for name, layer in renamed.items() if name_key(name) != name_key(layer)]:
        notes.append(f"Matched by name: {', '.join(told)}.")
    return {name: renamed.get(name, name) for name in judged}
