"""A folder with `sources`, `references` and `system-outputs`, as WMT and mt-metrics-eval publish them."""

import re
from collections import defaultdict
from dataclasses import replace

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.errors import Reply
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.translation.languages import matching
from evalstudio.formats.translation.lines import documents_of
from evalstudio.formats.translation.segments import answer_of, reference_name
from evalstudio.formats.translation.wmt import wmt_corpus

_SOURCES, _REFERENCES, _OUTPUTS, _DOCUMENTS = "sources", "references", "system-outputs", "documents"
_LANGUAGE = r"[a-z]{2,3}(?:_[A-Za-z]{2,4})*"
_PAIR = re.compile(rf"(?<![^./])({_LANGUAGE})-({_LANGUAGE})(?![^./])|-([a-z]{{2}})([a-z]{{2}})-(?=src|ref)")
"""`en-de` between dots or slashes, or `-ende-` as until 2020."""
_MISSING = "NO TRANSLATION AVAILABLE"
"""What WMT's tools write where a segment has no reference."""


def _evidence(source: Source) -> Evidence:
    try:
        inside = {path.name for path in source.path.iterdir()} if source.is_folder else set()
    except OSError:
        return Evidence.NONE
    return Evidence.TASK if _SOURCES in inside and inside & {_REFERENCES, _OUTPUTS} else Evidence.NONE


def _choose_pair(source: Source, pairs: list[str]) -> str:
    wanted, targets = source.options.settings.get("lang", ""), [pair.partition("-")[2] for pair in pairs]
    fitting = [pair for pair in pairs if pair.casefold() == wanted.casefold()]
    fitting = fitting or [pair for pair in pairs if pair.partition("-")[2] in matching(targets, wanted)]
    if len(fitting or pairs) == 1:
        return (fitting or pairs)[0]
    replies = [
        Reply(pair, "lang", target if targets.count(target) == 1 else pair)
        for pair, target in zip(pairs, targets, strict=True)
        if pair in (fitting or pairs)
    ]
    raise source.ask("It holds several language pairs. Which is to be read?", replies)


def _author(file: Source, original: Source, pair: str) -> str:
    """`GPT-4` for `test2023.en-de.hyp.GPT-4.de`: what the file's name adds to the source's."""
    common = {*_PAIR.sub(".", original.name).split("."), pair, pair.partition("-")[2], "hyp", "txt"}
    # Only the old spelling is cut out, since a system's name may look like a pair: `nmt-big`.
    parts = _PAIR.sub(lambda named: named[0] if named[1] else ".", file.name).split(".")
    return ".".join(part for part in parts if part and part not in common)


def _read(source: Source) -> Corpus:
    files: defaultdict[tuple[str, str], list[Source]] = defaultdict(list)
    everything = source.files()
    for file in everything if source.is_folder else ():
        path = file.path.relative_to(source.path)
        if not file.name.lower().startswith("readme"):
            named = _PAIR.search(path.as_posix())
            files[path.parts[0], "-".join(filter(None, named.groups())) if named else ""].append(file)
    if not (pairs := [pair for folder, pair in files if folder == _SOURCES]):
        raise source.error(f"It has no files in a folder {_SOURCES}", remedy="Choose the folder that has.")
    pair = _choose_pair(source, [pair for pair in pairs if pair] or pairs)
    original, *others = files[_SOURCES, pair]
    if others:
        cause = f"It holds several test sets: {original.name} and {others[0].name}"
        raise source.error(cause, remedy="Choose the files of one of them.")
    used = [original]

    def lines(file: Source) -> list[str]:
        if len(file.lines) != len(original.lines):
            cause = (
                f"It has {counted(len(file.lines), 'line')}, but {original.name} has {len(original.lines):,}"
            )
            raise file.error(cause, remedy="Give one line for each segment, in the same order.")
        used.append(file)
        return file.lines

    collector, documents = CorpusCollector(), files[_DOCUMENTS, pair]
    metas = documents_of(documents[0], lines(documents[0])) if documents else [{} for _ in original.lines]
    for number, (text, meta) in enumerate(zip(original.lines, metas, strict=True), 1):
        collector.add(Item(text, meta=meta), number)
    for folder, role in ((_REFERENCES, Role.GOLD), (_OUTPUTS, Role.SYSTEM)):
        for file in files[folder, pair]:
            name = _author(file, original, pair) or file.stem
            name = reference_name(name.removeprefix("ref.")) if role is Role.GOLD else name
            if (name, role) in collector.answers:
                raise file.error(f"Another file is also by {name}", remedy="Rename one of them.")
            # mt-metrics-eval keeps a copy of each reference among the outputs.
            if (name, Role.GOLD) not in collector.answers:
                texts = ((place, text) for place, text in enumerate(lines(file)) if text != _MISSING)
                collector.answers[name, role] = {place: answer_of(text, role) for place, text in texts}
    source.leave_out("other files", len(everything) - len(used))
    notes = [f"{file.name}: {note}" for file in used for note in file.notes]
    # An error names the folder, which has no lines.
    return replace(wmt_corpus(source, pair.partition("-")[2], collector), notes=notes, lines=())


WMT_FOLDER = Format("wmt-folder", "WMT's folder of texts", (), _evidence, _read, folders=True)
