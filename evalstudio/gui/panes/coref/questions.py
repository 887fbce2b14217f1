"""What the pane asks in its picker."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evalstudio.annotations.chain_edits import Entity, wording
from evalstudio.annotations.dependency_trees import Trees
from evalstudio.annotations.spans import Span
from evalstudio.annotations.words import Word
from evalstudio.core.results import counted
from evalstudio.gui.panes.coref.choosing import ChainCandidate, likely_chains, matching
from evalstudio.gui.panes.coref.rows import chain_row
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.picker import PickerQuestion
from evalstudio.gui.spanview.rows import BadgeRow
from evalstudio.project.annotation.mentions import entity_datasets, same_texts, start_from_entities

_USUAL_TYPES = ("person", "organization", "place", "object", "event", "time", "animal", "abstract")


def which_chain(
    title: str,
    entities: Sequence[Entity],
    near: Span | None,
    text: str,
    words: Sequence[Word],
    then: Callable[[Entity], None],
) -> PickerQuestion:
    candidates = likely_chains(entities, near, text, Trees(words) if words else None)

    def row_for(candidate: ChainCandidate) -> BadgeRow:
        row = chain_row(candidate.entity, text)
        others = ", ".join([phrase for phrase in candidate.wordings if phrase != row.title][:8])
        return row._replace(after=f"  {others}", trailing=f"{candidate.reason}  {row.trailing}".strip())

    return PickerQuestion(
        title,
        "Type a few letters of a name or a mention, or a number",
        lambda typed: matching(candidates, typed, text),
        row_for,
        lambda candidate: then(candidate.entity),
    )


def name_of(entity: Entity, text: str, then: Callable[[str], None]) -> PickerQuestion:
    wordings = list(dict.fromkeys(wording(span, text) for span in entity.mentions))
    return PickerQuestion(
        f"Name chain {entity.number}",
        "Type a name, or choose a mention",
        lambda typed: list(dict.fromkeys([typed.strip(), *wordings])),
        lambda name: BadgeRow(name, colour="text", after="" if name else "No name"),
        then,
        entity.chain.name,
    )


def type_of(session: Session, entity: Entity, text: str, then: Callable[[str], None]) -> PickerQuestion:
    labels = [label.name for label in session.project.labels(session.dataset_name)]
    closed = session.scheme_locked and bool(labels)
    known = list(dict.fromkeys([*filter(None, [entity.type]), *labels, *(() if closed else _USUAL_TYPES)]))

    def options(typed: str) -> list[str]:
        typed = typed.strip()
        matches = [name for name in known if name.casefold().startswith(typed.casefold())]
        new = [] if closed and typed else [typed]
        return list(dict.fromkeys([*sorted(matches, key=lambda name: name != typed), *new]))

    def row_for(name: str) -> BadgeRow:
        return BadgeRow(
            name, colour="text", after="" if name in known else "  a new type" if name else "No type"
        )

    title = f"The type of chain {entity.number}, {entity.title(text)[:40]}"
    hint = "Type a few letters" if closed else "Type a few letters, or a new type"
    return PickerQuestion(title, hint, options, row_for, then)


class _EntityLayer(NamedTuple):
    dataset: str
    layer: str
    item_id: int | None
    scope: str


def which_entities(session: Session) -> PickerQuestion | None:
    """None if no entity layer has spans on the current text."""
    project, item = session.project, session.item
    assert item is not None
    offers = []
    for dataset in entity_datasets(project.store):
        for _, twin in same_texts(project.store, [item], dataset):
            for layer in project.layers(dataset):
                if spans := project.answer(dataset, layer.name, twin.id).spans:
                    offers.append(
                        _EntityLayer(dataset, layer.name, item.id, f"{counted(len(spans), 'span')} here")
                    )
                    if project.store.items.count(session.dataset_name) > 1:
                        offers.append(_EntityLayer(dataset, layer.name, None, "every unfinished document"))

    def start(offer: _EntityLayer) -> None:
        with session.guard():
            if layer := session.claim_layer():
                added = start_from_entities(
                    project.store, session.dataset_name, layer, offer.dataset, offer.layer, offer.item_id
                )
                session.notify(f"{counted(added, 'mention')} added, each in a chain of its own.")

    if not offers:
        return None
    return PickerQuestion(
        "Start from the spans of an entity layer",
        "Type a few letters of its name",
        lambda typed: [o for o in offers if typed.casefold() in f"{o.layer} {o.dataset}".casefold()],
        lambda offer: BadgeRow(offer.layer, colour="text", after=f"  {offer.dataset}", trailing=offer.scope),
        start,
    )
