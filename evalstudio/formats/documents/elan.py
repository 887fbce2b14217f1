"""The utterances of an ELAN transcript, with their speakers and times."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from evalstudio.core.errors import InputError, Question, Reply
from evalstudio.formats.files.columns import join_names, split_names
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.xml import parse, root_name

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
_TEXT = re.compile(r"te?xt?|trs|trans[ck]ri\w+|utt(?:erances?)?|orth\w*|speech|sentences?")
_NOT_TEXT = re.compile(
    r"ref|ids?|segnum|ft\w?|transla\w+|gloss\w*|gls|notes?|nt|comments?|gest\w+|gaze|title"
)


class Utterance(NamedTuple):
    text: str
    meta: dict[str, str]


class _Tier(NamedTuple):
    name: str
    kind: str
    """Its linguistic type."""
    speaker: str
    is_top: bool
    may_be_text: bool
    """Not a part of another tier's utterances, a closed list of values, a translation or the like."""
    annotations: list[tuple[str, str, str]]
    """The first and last time slot, and the value, of each that is not empty."""


def is_elan(source: Source) -> bool:
    return root_name(source) == "annotation_document"


def utterances(source: Source, chosen: str = "", *, alone: bool = True) -> list[Utterance]:
    """In order of time. `chosen` names tiers, and `tx` names every `tx@SPEAKER`.

    A file that is not `alone` may lack chosen tiers, which are then another file's.
    """
    tiers, times = _load(source)
    names = split_names(chosen) if chosen else []
    if alone and (unknown := [name for name in names if not _named(tiers, [name])]):
        raise _ask(source, f"There is no tier {unknown[0]!r} with text. Which tiers hold it?", tiers)
    if not tiers:
        return []
    if not (read := _named(tiers, names) or _evident(tiers)):
        raise _ask(source, "Which tiers hold the text?", tiers, names)
    source.leave_out("annotations on other tiers", sum(len(t.annotations) for t in tiers if t not in read))
    # A slot without a time comes after the one before it.
    latest = accumulate(times.values(), lambda before, time: before if time is None else time, initial=0)
    order = dict(zip(times, list(latest)[1:], strict=True))
    timed = []
    for tier in read:
        # Tiers are often named after their speakers, but a lone one called `text` names nobody.
        speaker = tier.speaker or ("" if len(read) == 1 and _says(tier.name, _TEXT) else tier.name)
        for start, end, value in tier.annotations:
            meta = {"speaker": speaker} if speaker else {}
            edges = {"start": times[start], "end": times[end]}
            meta |= {edge: f"{time / 1000:.3f}" for edge, time in edges.items() if time is not None}
            timed.append((order[start] or 0, Utterance(value, meta)))
    return [utterance for _, utterance in sorted(timed, key=lambda pair: pair[0])]


def tier_choices(source: Source) -> dict[str, str]:
    """Values for `tiers`, with their titles. Never raises."""
    with suppress(InputError):
        return _choices(_load(source)[0])
    return {}


def _load(source: Source) -> tuple[list[_Tier], dict[str, int | None]]:
    """The tiers that hold anything, and each time slot's milliseconds."""
    from lxml import etree
    from pympi.Elan import Eaf

    # pympi reads only from a path, and fails where optional attributes of the other elements are missing.
    root = parse(source)
    root[:] = [child for child in root if child.tag in ("TIME_ORDER", "TIER", "LINGUISTIC_TYPE")]
    root.set(_SCHEMA, "")
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "tiers.eaf")
            path.write_bytes(etree.tostring(root))
            eaf = Eaf(path, suppress_version_warning=True)
        tiers = [_tier(eaf, name) for name in eaf.tiers]
    except Exception as error:  # pympi raises a bare Exception, besides whatever its look-ups do
        remedy = "Open it in ELAN and save it again."
        raise source.error(f"The ELAN file is damaged, at {str(error)[:60]}", remedy=remedy) from None
    return [tier for tier in tiers if tier.annotations], eaf.timeslots


def _tier(eaf: Any, name: str) -> _Tier:
    aligned, referring, attributes, _ = eaf.tiers[name]
    lineage = [attributes]
    while (parent := lineage[-1].get("PARENT_REF")) and len(lineage) <= len(eaf.tiers):
        lineage.append(eaf.tiers[parent][2])
    speakers = [tier.get("PARTICIPANT", "").strip() for tier in lineage]
    speakers += [tier["TIER_ID"].partition("@")[2] for tier in lineage]
    kinds = [eaf.linguistic_types.get(tier.get("LINGUISTIC_TYPE_REF"), {}) for tier in lineage]
    whole = all(kind.get("CONSTRAINTS") == "Symbolic_Association" for kind in kinds[:-1])
    may_be_text = whole and not (kinds[0].get("CONTROLLED_VOCABULARY_REF") or _says(name, _NOT_TEXT))
    values = {key: aligned[key][2] for key in aligned} | {key: referring[key][1] for key in referring}
    annotations = [(*_slots(eaf, key), value.strip()) for key, value in values.items() if value.strip()]
    speaker = next(filter(None, speakers), "")
    kind = attributes.get("LINGUISTIC_TYPE_REF", "")
    return _Tier(name, kind, speaker, len(lineage) == 1, may_be_text, annotations)


def _slots(eaf: Any, key: str) -> tuple[str, str]:
    """Those of an annotation, or of the nearest one above it that has any."""
    for _ in eaf.tiers:
        aligned, referring, *_ = eaf.tiers[eaf.annotations[key]]
        if key not in aligned:
            key = referring[key][0]
        elif eaf.timeslots.keys() >= set(aligned[key][:2]):
            return aligned[key][0], aligned[key][1]
    raise KeyError(key)


def _says(name: str, words: re.Pattern[str]) -> bool:
    return any(map(words.fullmatch, re.findall("[a-z]+", name.partition("@")[0].lower())))


def _named(tiers: Sequence[_Tier], names: Sequence[str]) -> list[_Tier]:
    return [tier for tier in tiers if tier.name in names or tier.name.partition("@")[0] in names]


def _evident(tiers: Sequence[_Tier]) -> list[_Tier]:
    """Each speaker's only tier that is named as the text, or else the one that is not below another."""
    by_speaker = defaultdict(list)
    for tier in tiers:
        if tier.may_be_text:
            by_speaker[tier.speaker].append(tier)
    read = []
    for candidates in by_speaker.values():
        likely = [t for t in candidates if _says(t.name, _TEXT)] or [t for t in candidates if t.is_top]
        # Tiers of one type that name no participant may be speakers, or a text and its translation.
        if len(likely) != 1 or likely[0].kind in [t.kind for t in candidates if t.is_top and t not in likely]:
            return []
        read += likely
    return read if len(read) == 1 or all(tier.speaker for tier in read) else []


def _choices(tiers: Sequence[_Tier]) -> dict[str, str]:
    """The likelier first: the top tiers, those that speakers share a name or a type for, and each alone."""
    tiers = sorted(tiers, key=lambda tier: not tier.may_be_text)
    groups = defaultdict[str, list[_Tier]](list)
    for tier in tiers:
        groups["top"] += [tier] * (tier.is_top and tier.may_be_text)
        groups[f"name {tier.name.partition('@')[0]}"].append(tier)
        groups[f"type {tier.kind}"].append(tier)
    choices = {}
    for group in (*(group for group in groups.values() if len(group) > 1), *([tier] for tier in tiers)):
        stems = {tier.name.partition("@")[0] for tier in group}
        names = [*stems] if len(stems) == 1 < len(group) else [tier.name for tier in group]
        example = " ".join(group[0].annotations[0][2].split())[:30]
        choices[join_names(names)] = f"{', '.join(tier.name for tier in group)}: {example}"
    return choices


def _ask(source: Source, cause: str, tiers: Sequence[_Tier], others: Sequence[str] = ()) -> Question:
    before = f"{join_names(others)}," if others else ""
    replies = [Reply(title, "column", f"tiers={before}{names}") for names, title in _choices(tiers).items()]
    return source.ask(cause, replies)
