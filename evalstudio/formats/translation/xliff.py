"""XLIFF 1.2 and 2, the formats in which translation tools exchange their jobs."""

from collections.abc import Iterator

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.items import Item
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.xml import Element, line_of, parse, root_name
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.translation.bilingual import TranslationUnit, bilingual_corpus, metadata
from evalstudio.formats.translation.languages import choose_target
from evalstudio.formats.translation.markup import XML_LANG, text_of

_Segment = tuple[str, "Element | None", "Element | None", str]
"""Its id in the unit, its source, its target and its state."""


def _segments(unit: Element) -> list[_Segment]:
    if segments := unit.findall("{*}segment"):
        return [
            (str(number), segment.find("{*}source"), segment.find("{*}target"), segment.get("state", ""))
            for number, segment in enumerate(segments, 1)
        ]
    target = unit.find("{*}target")
    state = "" if target is None else target.get("state", "")
    # Version 1.2 marks the sentences of a unit in a copy of its source, and in its target.
    sources, targets = (
        {mark.get("mid", ""): mark for mark in unit.iterfind(f"{{*}}{side}//{{*}}mrk[@mtype='seg']")}
        for side in ("seg-source", "target")
    )
    if sources and (targets or target is None):
        return [(mid, mark, targets.get(mid), state) for mid, mark in sources.items()]
    return [("", unit.find("{*}source"), target, state)]


def _units(source: Source, file: Element, is_alone: bool) -> Iterator[TranslationUnit]:
    document = file.get("original") or file.get("id")
    for unit in file.iter("{*}trans-unit", "{*}unit"):
        marks = (element.get("translate") for element in (unit, *unit.iterancestors()))
        if next(filter(None, marks), "yes") == "no":
            source.leave_out("units that are not to be translated")
            continue
        source.leave_out("alternative translations", len(unit.findall("{*}alt-trans")))
        notes = [*unit.iterfind("{*}note"), *unit.iterfind("{*}notes/{*}note")]
        meta = metadata(document=document, note=" ".join(note.text or "" for note in notes))
        segments, name = _segments(unit), unit.get("id", "")
        for number, *sides, state in segments:
            original, translation = ("" if side is None else text_of(side, source) for side in sides)
            draft = state in ("new", "initial", "rejected") or state.startswith("needs-")
            key = f"{name}:{number}" if len(segments) > 1 else name
            # An id is unique only in its file.
            key = key if is_alone else f"{meta.get('document', '')}:{key}"
            yield TranslationUnit(Item(original, key, meta), translation, line_of(unit), draft)


def _read(source: Source) -> Corpus:
    root = parse(source)
    by_language: dict[str, list[Element]] = {}
    for file in root.iter("{*}file"):
        of_targets = (target.get(XML_LANG, "") for target in file.iter("{*}target"))
        language = file.get("target-language") or root.get("trgLang") or next(of_targets, "")
        by_language.setdefault(language, []).append(file)
    declared = [language for language in by_language if language]
    target = choose_target(source, declared) if declared else ""
    files = [file for language in by_language if language in ("", target) for file in by_language[language]]
    source.leave_out("files in other languages", sum(map(len, by_language.values())) - len(files))
    units = [unit for file in files for unit in _units(source, file, len(files) == 1)]
    return bilingual_corpus(source, units, target)


XLIFF = Format(
    "xliff",
    "XLIFF",
    (".xlf", ".xliff", ".sdlxliff", ".mqxliff"),
    lambda source: Evidence.TASK if root_name(source) == "xliff" else Evidence.NONE,
    _read,
)
