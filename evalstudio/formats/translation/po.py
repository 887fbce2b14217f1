"""gettext's PO files."""

import re

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.items import Item
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.translation.bilingual import TranslationUnit, bilingual_corpus, metadata

_ENTRY = re.compile(r'^msgid(?:_plural)?[ \t]+".*\n(?:[ \t]*".*\n)*msgstr', re.MULTILINE)
_WHOLE_LINE = re.compile(r'(?:msg\w+(?:\[\d+\])?\s+)?"(?:[^"\\]|\\.)*"|#.*|')
_REMEDY = "Correct the entry: gettext's msgfmt says what is wrong with it."


class _Text(str):
    """polib splits with `splitlines`, which also breaks a string at U+2028 and the like."""

    __slots__ = ()

    def splitlines(self, keepends: bool = False) -> list[str]:
        return self.split("\n")


def _read(source: Source) -> Corpus:
    import polib

    # polib takes the last character of a string for its closing quotation mark, whatever it is.
    for number, line in enumerate(source.lines, 1):
        if not _WHOLE_LINE.fullmatch(line.strip()):
            raise source.error("This line is neither a comment nor a quoted string", number, _REMEDY)
    try:
        catalogue = polib.pofile(_Text("\n".join([*source.lines, ""])), encoding="utf-8")
    except OSError as error:
        place = re.search(r"\(line (\d+)\)", str(error))
        raise source.error("This is not valid in a PO file", place and int(place[1]), _REMEDY) from None
    units = []
    for entry in catalogue:
        if entry.obsolete:
            source.leave_out("obsolete entries")
            continue
        forms = entry.msgstr_plural or {0: entry.msgstr}
        meta = metadata(context=entry.msgctxt, note=entry.comment)
        for form, translation in sorted(forms.items()):
            # A language with one form, such as Japanese, translates the plural.
            plural = entry.msgid_plural and (form > 0 or len(forms) == 1)
            # Only contexts and plural forms make a source occur twice, so only they need an id.
            key = f"{entry.msgctxt}|{entry.msgid}" if entry.msgctxt else ""
            key = f"{key or entry.msgid}[{form}]" if entry.msgid_plural else key
            item = Item(entry.msgid_plural if plural else entry.msgid, key, meta)
            units.append(TranslationUnit(item, translation, entry.linenum, entry.fuzzy))
    return bilingual_corpus(source, units, catalogue.metadata.get("Language", ""))


PO = Format(
    "po",
    "gettext catalogue (PO)",
    (".po", ".pot"),
    lambda source: Evidence.TASK if _ENTRY.search("\n".join(source.head_lines)) else Evidence.NONE,
    _read,
)
