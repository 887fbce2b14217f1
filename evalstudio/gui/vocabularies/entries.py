"""How a link is shown, and the search that chooses one."""

from collections.abc import Callable, Iterable
from functools import cache

from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import NIL, Field
from evalstudio.core.link_ids import link_id
from evalstudio.core.vocabularies import VocabularyEntry, search_form
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.picker import PickerQuestion
from evalstudio.gui.spanview.rows import BadgeRow

_NIL = VocabularyEntry(NIL, NIL, description="No entry fits")
_NO_LINK = VocabularyEntry("", "Remove the link")
_LONGEST_QUERY, _LONGEST_NAME = 80, 28


def linked_entry(session: Session, field: Field, value: str) -> VocabularyEntry:
    """The entry that a field's value names. If the vocabulary lacks it, its id stands for its name."""
    if value == NIL:
        return _NIL
    if not (field.vocabulary and value):
        return VocabularyEntry(value, value)
    entry = session.project.store.vocabularies.entry(field.vocabulary, value)
    if entry is None:
        return VocabularyEntry(value, value, description=f"Not in the vocabulary {field.vocabulary}")
    return entry._replace(id=value, name=entry.name or value)


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def entry_tip(entry: VocabularyEntry) -> str:
    title = entry.name if entry.id in ("", entry.name) else f"{entry.name} ({entry.id})"
    aliases = f"Also: {'; '.join(entry.aliases[:8])}" if entry.aliases else ""
    return "\n".join(filter(None, [title, entry.description, aliases]))


def entry_question(
    session: Session, field: Field, text: str, value: str, answer: Callable[[str], object]
) -> PickerQuestion:
    """Asks for the link of the words `text`, which is now `value`. `answer` gets an id, `NIL` or nothing."""
    vocabularies, first = session.project.store.vocabularies, " ".join(text.split())[:_LONGEST_QUERY]
    chosen = vocabularies.earlier_choices(session.dataset_name, session.layer, field.name, text)
    earlier = [linked_entry(session, field, one) for one in dict.fromkeys([value, *chosen]) if one]
    has_vocabulary = any(vocabulary.name == field.vocabulary for vocabulary in vocabularies.all())

    def options(typed: str) -> list[VocabularyEntry]:
        wanted, typed_id = search_form(typed), link_id(typed)
        unchanged = not typed or (has_vocabulary and typed == first)
        entries = [one for one in earlier if unchanged or wanted in search_form(f"{one.id} {one.name}")]
        if has_vocabulary:
            entries += vocabularies.search(field.vocabulary, typed_id if typed_id != NIL else typed)
        elif typed_id and not unchanged:
            entries.insert(0, linked_entry(session, field, typed_id))
        # With nothing typed, Enter takes the link off.
        entries = [_NO_LINK, *entries] if value and not typed else entries
        entries = [_NIL, *entries] if typed.strip() == NIL else [*entries, _NIL]
        return list({entry.id: entry for entry in entries}.values())

    def row_for(entry: VocabularyEntry) -> BadgeRow:
        used = "current" if entry.id == value else "used before" if entry.id in chosen else ""
        short_id = entry.id if len(entry.id) <= 20 else f"…{entry.id[-19:]}"
        beside = short_id if entry.name != entry.id else ""
        return BadgeRow(
            entry.name or entry.id,
            colour="text",
            after=f"   {entry.description}" if entry.description else "",
            trailing=" · ".join(filter(None, [used, beside])),
            tip=entry_tip(entry),
        )

    about = f" of “{_short(first)}”" if first else ""
    return PickerQuestion(
        f"{field.name}{about} · Shift+Enter for NIL",
        f"Search {field.vocabulary}" if has_vocabulary else "Type an id",
        options,
        row_for,
        lambda entry: answer(entry.id),
        first if has_vocabulary else "",
        none=_NIL,
        tall=has_vocabulary,
    )


class LinkNames:
    """What the marks of linked spans show. Make it again when the scheme or a vocabulary may have changed."""

    def __init__(self, session: Session, fields: Iterable[Field] = ()) -> None:
        links = self._fields = {field.name: field for field in fields if field.is_link}
        self._entry = cache(lambda name, value: linked_entry(session, links[name], value))

    def caption(self, field: str, value: str) -> str:
        """A link's name, and any other value as it is."""
        return _short(self._entry(field, value).name) if field in self._fields else value

    def tip(self, span: Span) -> str:
        if not (self._fields and span.attributes):
            return ""
        return "\n".join(entry_tip(self._entry(*pair)) for pair in span.attributes if pair[0] in self._fields)
