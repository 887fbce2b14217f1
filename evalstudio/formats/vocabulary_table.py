"""A vocabulary from any table: a row for each entry, or for each of an entry's names."""

from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import NIL
from evalstudio.core.link_ids import link_id
from evalstudio.core.vocabularies import VocabularyEntry
from evalstudio.formats.files.decoding import storable
from evalstudio.formats.files.records import is_printed_structure
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import read_table
from evalstudio.formats.files.text_lists import parsed_structure

COLUMNS = {
    "id": ("identifier", "kb_id", "entity_id", "concept_id", "qid", "wikidata", "cui", "uri", "item", "code"),
    "name": (
        "label",
        "title",
        "preferred label",
        "pref label",
        "canonical name",
        "item label",
        "lemma",
        "term",
    ),
    "aliases": ("alias", "synonyms", "synonym", "alt labels", "alt label", "item alt label", "variants"),
    "description": ("definition", "gloss", "desc", "item description"),
}


@in_bulk()
def read_vocabulary(source: Source) -> list[VocabularyEntry]:
    """Rows that share an id are one entry, whose later names are aliases."""
    sheet = read_table(source, COLUMNS, ["id", "name"])
    entries: dict[str, VocabularyEntry] = {}
    for row in sheet.rows:
        key, name, aliases = link_id(row["id"]), row["name"].strip(), _aliases(row["aliases"])
        if not key:
            raise row.error("This entry has no id", "Give it one, or delete the row.")
        if key == NIL:
            source.leave_out("entries named NIL, which is always on offer", 1)
        elif old := entries.get(key):
            others = dict.fromkeys(
                other for other in (*old.aliases, name, *aliases) if other not in ("", old.name)
            )
            entries[key] = VocabularyEntry(
                key, old.name or name, tuple(others), old.description or row["description"].strip()
            )
        else:
            entries[key] = VocabularyEntry(key, name, aliases, row["description"].strip())
    if not entries:
        raise source.error("The table has no entries", remedy="Check that this is the file you meant.")
    return list(entries.values())


def _aliases(cell: str) -> tuple[str, ...]:
    """A list, or names parted by `|`, line breaks or `;`. `Paris, Texas` is one name."""
    if not cell:
        return ()
    names = cell.replace("|", "\n").splitlines() if "|" in cell or "\n" in cell else cell.split(";")
    if (cell == "[]" or is_printed_structure(cell)) and isinstance(listed := parsed_structure(cell), list):
        names = [storable(str(name)) for name in listed if name is not None]
    return tuple(filter(None, map(str.strip, names)))
