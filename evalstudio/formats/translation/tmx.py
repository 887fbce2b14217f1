"""TMX, the format in which translation memories are exchanged."""

import re
from collections.abc import Mapping

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.errors import Reply
from evalstudio.core.items import Item
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.xml import line_of, parse, root_name
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.translation.bilingual import TranslationUnit, bilingual_corpus
from evalstudio.formats.translation.languages import choose_target, matching
from evalstudio.formats.translation.markup import XML_LANG, text_of


def _languages(source: Source, key: str) -> Mapping[str, str]:
    return {name: name for name in re.findall(r"<tuv[^<>]*?lang=[\"']([\w-]+)", source.head)}


def _sides(source: Source, languages: list[str], declared: str) -> tuple[str, str]:
    """The source's language and the target's. A memory may be used in either direction."""
    if len(languages) < 2:
        return languages[0], ""
    chosen = source.options.columns.get("source", "")
    sources = matching(languages, chosen or declared)
    sources = sources if len(sources) == 1 else []
    reverse = not chosen and matching(languages, source.options.settings.get("lang", "")) == sources
    target = choose_target(source, [name for name in languages if reverse or name not in sources])
    others = [name for name in languages if name != target]
    if sources and target not in sources:
        return sources[0], target
    if len(others) > 1:
        replies = [Reply(f"From {name}", "column", f"source={name}") for name in others]
        raise source.ask("Which is the source language?", replies)
    return others[0], target


def _read(source: Source) -> Corpus:
    root = parse(source)
    spellings: dict[str, str] = {}
    memory = []
    for unit in root.iter("{*}tu"):
        variants = []
        for variant in unit.iterfind("{*}tuv"):
            # Before TMX 1.3 the attribute was `lang`.
            if not (name := variant.get(XML_LANG) or variant.get("lang")):
                raise source.error("This <tuv> has no language", line_of(variant), "Give it an xml:lang.")
            variants.append((spellings.setdefault(name.casefold(), name), variant.find("{*}seg")))
        memory.append((unit, variants))
    if not spellings:
        return Corpus()
    declared = next((header.get("srclang", "") for header in root.iter("{*}header")), "")
    sides = _sides(source, list(spellings.values()), declared)
    units = []
    for unit, variants in memory:
        texts: dict[str, str] = {}
        for language, segment in variants:
            if language not in sides:
                source.leave_out("texts in other languages")
            elif language in texts:
                source.leave_out("alternative translations")
            elif segment is not None:
                texts[language] = text_of(segment, source)
        item = Item(texts.get(sides[0], ""), unit.get("tuid", ""))
        units.append(TranslationUnit(item, texts.get(sides[1], ""), line_of(unit)))
    return bilingual_corpus(source, units, sides[1])


TMX = Format(
    "tmx",
    "Translation memory (TMX)",
    (".tmx",),
    lambda source: Evidence.TASK if root_name(source) == "tmx" else Evidence.NONE,
    _read,
    columns=("source",),
    column_choices=_languages,
)
