"""WMT's test sets with their documents: the XML of 2021 and later, and NIST's SGML before it."""

import html
import re

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item
from evalstudio.core.text.unicode_forms import AS_GIVEN
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.xml import Element, line_of, parse, root_name
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.translation.bilingual import metadata
from evalstudio.formats.translation.languages import choose_target, settings_with
from evalstudio.formats.translation.markup import text_of
from evalstudio.formats.translation.segments import answer_of, reference_name

_SETS = {"srcset": None, "refset": Role.GOLD, "tstset": Role.SYSTEM}
_SGML_TAG = re.compile(r"(?i)<(srcset|refset|tstset|doc|seg)(?=[\s>])([^<>]*)>")
_SGML_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
_SEGMENT_END = re.compile(r"(?i)</seg\s*>|<seg[\s>]")


def wmt_corpus(source: Source, target: str, collector: CorpusCollector) -> Corpus:
    """WMT's published scores compare texts with its references as they are stored, in any Unicode form."""
    as_given = {"unicode": AS_GIVEN} if any(role is Role.GOLD for _, role in collector.answers) else {}
    return collector.corpus({**settings_with(source, target), **as_given})


def _xml_evidence(source: Source) -> Evidence:
    fits = root_name(source) == "dataset" and all(f"<{tag}" in source.head for tag in ("doc", "src", "seg"))
    return Evidence.TASK if fits else Evidence.NONE


def _language(side: Element) -> str:
    """WMT's own tool writes `language` on the outputs that it wraps."""
    return side.get("lang") or side.get("language") or ""


def _read_xml(source: Source) -> Corpus:
    everything = list(parse(source).iter("doc"))
    # WMT's scores leave out the test suites, which are translated along with the test set.
    documents = [document for document in everything if "testsuite" not in document.attrib] or everything
    source.leave_out("documents of test suites", len(everything) - len(documents))
    references, outputs = (
        list(dict.fromkeys(_language(side) for document in documents for side in document.iterfind(tag)))
        for tag in ("ref", "hyp")
    )
    # Published files misspell the outputs' language, so it counts only where there is no reference.
    languages = [language for language in references or outputs if language]
    target = choose_target(source, languages) if languages else ""
    collector = CorpusCollector()
    for document in documents:
        name, places = document.get("id", ""), {}
        meta = metadata(document=name, domain=document.get("domain"), origlang=document.get("origlang"))
        for segment in document.iterfind("src//seg"):
            number = segment.get("id", "")
            if number in places:
                raise source.error(
                    f"The document has two segments {number!r}", line_of(segment), "Renumber them."
                )
            item = Item(text_of(segment, source), f"{name}:{number}", meta)
            places[number] = collector.add(item, line_of(segment))
        for side in document.iterchildren("ref", "hyp"):
            if _language(side) != target and _language(side) in languages:
                source.leave_out("translations of documents into other languages")
                continue
            author, role = side.get("system", ""), Role.SYSTEM
            if side.tag == "ref":
                author, role = reference_name(side.get("translator", "")), Role.GOLD
            answers = collector.answers[author, role]
            for segment in side.iter("seg"):
                place = places.get(number := segment.get("id", ""))
                if place is None or place in answers:
                    fault = "has no source" if place is None else f"is translated twice by {author}"
                    cause = f"The segment {number!r} of the document {name!r} {fault}"
                    raise source.error(cause, line_of(segment), "Give it the id of its source.")
                answers[place] = answer_of(text_of(segment, source), role)
    return wmt_corpus(source, target, collector)


def _read_sgml(source: Source) -> Corpus:
    """Its texts are not escaped, unless it is the later XML of the same shape."""
    text, escaped = source.text, root_name(source) == "mteval"
    collector = CorpusCollector()
    items, answers = collector.items, collector.answers
    of_set: dict[str, str] = {}
    of_document: dict[str, str] = {}
    role, line, counted_to = None, 1, 0
    for tag in _SGML_TAG.finditer(text):
        line, counted_to = line + text.count("\n", counted_to, tag.start()), tag.start()
        attributes = {name.lower(): "".join(value) for name, *value in _SGML_ATTRIBUTE.findall(tag[2])}
        if (kind := tag[1].lower()) in _SETS:
            role, of_set = _SETS[kind], attributes
            continue
        if kind == "doc":
            of_document = attributes
            continue
        end = _SEGMENT_END.search(text, tag.end())
        if not tag[2].endswith("/") and not (end and end[0].startswith("</")):
            raise source.error("This segment is never closed", line, "End it with </seg>.")
        segment = text[tag.end() : end.start()].strip() if end and not tag[2].endswith("/") else ""
        segment = html.unescape(segment) if escaped else segment
        name = of_document.get("docid", "")
        key = f"{name}:{attributes.get('id', '')}"
        meta = metadata(document=name, domain=of_document.get("genre"), origlang=of_document.get("origlang"))
        collector.add(Item("", key, meta), line, key)
        author = of_set.get("refid") or of_set.get("sysid") or of_document.get("sysid", "")
        if key in answers[author, role] if role else items[key].text:
            raise source.error(f"The segment {key!r} occurs twice", line, "Give each its own id.")
        if role:
            answers[author, role][key] = answer_of(segment, role)
        else:
            items[key] = Item(segment, key, items[key].meta)
    if len(answers) == 1:
        # Many submissions keep the template's `sysid`, so the file's name tells them apart better.
        (_, role), only = answers.popitem()
        answers["", role] = only
    target = of_set.get("trglang", "")
    return wmt_corpus(source, "" if target == "any" else target, collector)


WMT_XML = Format("wmt-xml", "WMT's XML", (".xml",), _xml_evidence, _read_xml)
WMT_SGML = Format(
    "wmt-sgml",
    "WMT's and NIST's SGML",
    (".sgm",),
    lambda source: Evidence.TASK if root_name(source) in (*_SETS, "mteval") else Evidence.NONE,
    _read_sgml,
)
