"""What each column of a table of segments holds: as the user chose, as its name shows, or else asked."""

import re
from collections import Counter
from collections.abc import Sequence

from evalstudio.core.datasets import Role
from evalstudio.core.errors import Reply
from evalstudio.core.text.languages import language_code, script_of_language
from evalstudio.formats.files.columns import IGNORE, METADATA, SHOWN_ROWS, join_names, plain_name
from evalstudio.formats.files.names import is_named_source, named_role
from evalstudio.formats.files.sheet import Sheet
from evalstudio.formats.translation.languages import are_different, choose_target, matching
from evalstudio.formats.translation.segments import is_reference

SOURCE, REFERENCES, SYSTEMS, TRANSLATION = "source", "references", "systems", "translation"
COLUMNS = {
    "id": ("id", "segment id", "seg id", "sentence id", "key"),
    SOURCE: ("source", "src", "source text", "source segment", "original", "input", "text", "sentence"),
    "reference": ("reference", "ref", "gold", "human", "human translation", "gold translation"),
    "system": ("system", "system name", "model", "engine"),
    TRANSLATION: (
        "translation",
        "hypothesis",
        "hyp",
        "output",
        "prediction",
        "mt",
        "target",
        "tgt",
        "answer",
    ),
    "document": ("document", "doc", "doc id", "document id"),
    "domain": ("domain",),
}
_TARGET, _LANGUAGE, _UNKNOWN = "target", "language", "unknown"
"""Temporary uses, which `ColumnSorter.sort` resolves or removes."""
_WHICH_SOURCE = "Which column is the source?"
_METADATA = re.compile(
    r"(?:src|tgt|trg|source|target)?lang(?:uages?|pair)?|lp|genre|topic|category|split|speaker|author|url|date"
    r"|notes?|remarks?|comments?|tags?|context|dataset|index|line|no|meta.+"
    r"|reviewer|annotator|judge|rater|translator|error(?:s|type|category)?|severity|status"
)
_ABOUT = re.compile(r"(?i)[\W_](?:id|url|lang|language|notes?|comments?|file|type|name|author)$")
_HUMAN = re.compile(r"(?:human|gold)(?:translation|standard)?(?:\d+|[a-d])?|groundtruth")
_PLAIN_REFERENCE = re.compile(r"(?:ref(?:erences?)?|target|tgt|trg)(?:text|translation)?(?:\d+|[a-d])?")
_ENGINE = re.compile(
    r"(?i)(?<![a-z])(?:n?mt|machine|model|baseline|deepl|google|(?:chat)?gpt|nllb|sys(?:tem)?[a-z]?)(?![a-z])"
)
_FILLER = re.compile(r"(?i)^(?:translation|sentence|text)[\W_]+|[\W_]+(?:translation|sentence|text)$")
_LANGUAGE_TAG = re.compile(r"[^\W\d_]+(?:[-_](?:[A-Za-z]{2}|[A-Z][a-z]{3})| \([A-Z]{2}\))?")
_FIGURE = re.compile(r"[-+\d.,:/ ]+(?:e-\d+)?|(?i:true|false|n/?a|nan|none)")
_CODE = re.compile(r"[A-Za-z_#.-]*\d[!-~]*")


def header_language(header: str, wanted: str = "") -> str:
    """The language, if that is all that a header says: `German`, `pt-BR`, `translation.en`."""
    if header.startswith("translation."):
        return header.removeprefix("translation.")
    name = _FILLER.sub("", header)
    first = re.split(r"[\W_]", name)[0]
    known = script_of_language(first) or (wanted and language_code(first) == language_code(wanted))
    return name if known and _LANGUAGE_TAG.fullmatch(name) and not _ENGINE.search(name) else ""


def is_target(header: str) -> bool:
    """Whether a header says that its column is the target side, but not who wrote it."""
    return re.match(r"(?i)(?:target|tgt|trg)(?![a-z])", header) is not None and not _is_output(header)


def _is_output(header: str) -> bool:
    return named_role(header) is Role.SYSTEM or _ENGINE.search(header) is not None


def _are_labels(cells: Sequence[str]) -> bool:
    return len(cells) >= 6 and all(len(cell) <= 20 for cell in cells) and 3 * len(set(cells)) <= len(cells)


def _all_match(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    return bool(cells) and all(map(pattern.fullmatch, cells))


class ColumnSorter:
    """Fills in `sheet.columns.uses`.

    `TRANSLATION` is left for the texts of a table with a row for each system, and for a table's only
    translation, whose role the importer settles.
    """

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._options, self._uses = sheet, sheet.source.options, sheet.columns.uses
        self._wanted = self._options.settings.get("lang", "")
        self._chosen = {i for key in self._options.columns for i in sheet.chosen(key)}
        self._named = sheet.columns.has_header is not False
        self._long = sheet.has("system") and sheet.has(TRANSLATION)

    def sort(self) -> None:
        headers = self._sheet.headers
        if self._sheet.has("system") and not self._long:
            self._check_system_names(self._sheet.indices["system"])
        try:
            for index, header in enumerate(headers):
                if index not in self._chosen and header:
                    self._uses[index] = self._by_name(index, header)
                elif self._uses.get(index) == "reference":
                    self._uses[index] = REFERENCES
            self._find_source()
            self._check_references()
            self._settle_languages()
            self._settle_unknown()
            self._settle_targets()
        finally:
            for index in self._with(_TARGET, _LANGUAGE, _UNKNOWN):
                del self._uses[index]

    def _with(self, *uses: str) -> list[int]:
        return sorted(index for index, use in self._uses.items() if use in uses)

    def _cells(self, index: int) -> list[str]:
        return [cell for row in self._sheet.rows if (cell := row.cells[index].strip())]

    def _check_system_names(self, index: int) -> None:
        """With no column of translations beside it, `system` may hold one system's texts."""
        header, cells = self._sheet.headers[index], self._cells(index)
        cause = f"{header!r} names the systems. Which column holds their texts?"
        if index in self._chosen:
            raise self._sheet.ask(cause, TRANSLATION)
        if 2 * len(set(cells)) <= len(cells) > 1:
            texts = Reply(f"{header} is itself a translation", "column", f"{SYSTEMS}={header}")
            raise self._sheet.ask(cause, TRANSLATION, texts)

    def _by_name(self, index: int, header: str) -> str:
        key, name = self._uses.get(index), plain_name(header)
        if key in ("id", "document", "domain") or (self._long and key in ("system", TRANSLATION)):
            return key or ""
        if key == SOURCE:
            # Beside two languages, it may only say where the texts come from.
            sides = [other for other in self._sheet.headers if header_language(other, self._wanted)]
            origin = len(sides) > 1 and (
                sides[0].startswith("translation.") or _are_labels(self._cells(index))
            )
            return METADATA if origin else SOURCE
        cells = self._cells(index)
        if name in ("segment", "seg") and not self._with("id") and _all_match(_CODE, cells):
            return "id"
        if (
            header.startswith(("reference_", "gold_"))
            and not _ABOUT.search(header)
            and not self._are_codes(cells)
        ):
            return REFERENCES
        if _METADATA.fullmatch(name) or (_ABOUT.search(header) and not header.startswith("translation.")):
            return METADATA
        if (is_reference(header) or _HUMAN.fullmatch(name)) and not _is_output(header):
            return METADATA if self._are_codes(cells) else REFERENCES
        if is_target(header):
            return METADATA if self._are_codes(cells) else _TARGET
        if key == TRANSLATION:
            return SYSTEMS if _is_output(header) else TRANSLATION
        if _all_match(_FIGURE, cells):
            return METADATA
        if header_language(header, self._wanted):
            return _LANGUAGE
        if self._long or self._options.columns.get(SYSTEMS):
            return SOURCE if is_named_source(header) and not self._with(SOURCE) else METADATA
        if _is_output(header):
            return SYSTEMS
        return METADATA if _are_labels(cells) or self._are_codes(cells) else _UNKNOWN

    def _are_codes(self, cells: Sequence[str]) -> bool:
        """Numbers and ids are no translations, unless the source is of their kind."""
        sources = (row[SOURCE].strip() for row in self._sheet.rows[:SHOWN_ROWS])
        codes = _all_match(_FIGURE, cells) or _all_match(_CODE, cells)
        return codes and not all(_FIGURE.fullmatch(cell) or _CODE.fullmatch(cell) for cell in sources)

    def _find_source(self) -> None:
        named = [i for i in self._with(_UNKNOWN) if is_named_source(self._sheet.headers[i])]
        if len(named) == 1 and not self._with(SOURCE):
            self._uses[named[0]] = SOURCE

    def _check_references(self) -> None:
        """Beside `reference`, a column such as `reference_origin` or `ref_fr` has to read like one more."""
        headers = self._sheet.headers
        named = self._with(REFERENCES, _TARGET)
        plain = [
            i
            for i in named
            if _PLAIN_REFERENCE.fullmatch(name := plain_name(headers[i])) or _HUMAN.fullmatch(name)
        ]
        sure = [index for index in named if index in plain or index in self._chosen]
        # Our own exports call each of several references after its layer.
        if not sure and all(headers[index].startswith(("reference_", "gold_")) for index in named):
            return
        sure = sure or named[:1]
        if doubtful := [
            i for i in named if i not in sure and not any(self._resemble(i, other) for other in sure)
        ]:
            titles = {METADATA: "No, metadata", REFERENCES: "Yes"}
            replies = [self._sheet.adding(titles[key], key, doubtful) for key in titles]
            names = ", ".join(repr(headers[index]) for index in doubtful)
            raise self._sheet.question(f"Are there references in {names} too?", replies)

    def _settle_languages(self) -> None:
        headers = self._sheet.headers
        languages = {i: header_language(headers[i], self._wanted) for i in self._with(_LANGUAGE)}
        if not languages:
            return
        has_source, answers = bool(self._with(SOURCE)), self._with(REFERENCES, TRANSLATION, _TARGET)
        target = next(filter(None, (header_language(headers[i], self._wanted) for i in answers)), "")
        if not target and (len(languages) > 1 or (has_source and not answers)):
            target = choose_target(self._sheet.source, list(dict.fromkeys(languages.values())))
        target = target or self._wanted
        in_target = matching(list(languages.values()), target)
        others = [index for index, language in languages.items() if language not in in_target]
        self._uses |= {index: _TARGET for index in languages if index not in others}
        if has_source:
            self._uses |= dict.fromkeys(others, IGNORE if target else _UNKNOWN)
            self._sheet.source.leave_out("columns in other languages", len(others) * bool(target))
        elif len(others) > 1:
            raise self._sheet.question(_WHICH_SOURCE, self._sheet.columns.replies(SOURCE, others))
        elif others:
            evident = in_target or answers or are_different(languages[others[0]], target)
            self._uses[others[0]] = SOURCE if evident and target else _UNKNOWN

    def _settle_unknown(self) -> None:
        """Such columns are systems, unless one might be the source or the reference."""
        role, columns = self._options.role, self._sheet.columns
        for index in self._with(_UNKNOWN):
            if any(self._resemble(index, reference) for reference in self._with(REFERENCES)):
                self._uses[index] = SYSTEMS
        if not (unknown := self._with(_UNKNOWN)):
            return
        has_source, has_gold = bool(self._with(SOURCE)), bool(self._with(REFERENCES, _TARGET))
        taken = has_gold if role is Role.GOLD else bool(self._with(SYSTEMS))
        if (
            len(unknown) == 1
            and (role or has_source)
            and not (taken or self._with(TRANSLATION))
            and (role or not has_gold)
        ):
            self._uses[unknown[0]] = SYSTEMS if has_gold else TRANSLATION
            return
        everything = join_names([columns.name(index) for index in unknown])
        only = columns.headers[unknown[0]] if len(unknown) == 1 else ""

        def all_as(key: str, noun: str) -> Reply:
            title = f"None: {only} is a {noun}" if only else f"None: these are {noun}s"
            return Reply(title, "column", f"{key}={everything}")

        as_systems, as_references = all_as(SYSTEMS, "system"), all_as(REFERENCES, "reference")
        if not has_source:
            wholes = {Role.GOLD: [as_references], Role.SYSTEM: [as_systems]}.get(role or Role.ANNOTATOR)
            wholes = [as_systems] if has_gold else wholes or [as_references, as_systems]
            raise self._sheet.question(_WHICH_SOURCE, [*columns.replies(SOURCE, unknown[:5]), *wholes])
        if not has_gold and (role is Role.GOLD or (role is None and not self._named)):
            replies = [
                *columns.replies(REFERENCES, self._with(_UNKNOWN, TRANSLATION)[:5]),
                *[as_references] * (not only),
            ]
            raise self._sheet.question(
                "Which column is the reference?", replies + [as_systems] * (role is None)
            )
        self._uses |= dict.fromkeys(unknown, SYSTEMS)

    def _settle_targets(self) -> None:
        """A column that is merely the target side is the reference, if there is no other."""
        if self._long:
            self._uses |= dict.fromkeys(
                self._with(_TARGET), METADATA if self._with(REFERENCES) else REFERENCES
            )
            return
        targets, outputs = self._with(_TARGET), self._with(SYSTEMS, TRANSLATION, "system")
        if len(targets) == 1 and not outputs:
            self._uses[targets[0]] = TRANSLATION
        else:
            self._uses |= dict.fromkeys(targets, SYSTEMS if self._with(REFERENCES) else REFERENCES)
        if self._options.role is Role.GOLD and not self._with(REFERENCES):
            self._uses |= dict.fromkeys(self._with(TRANSLATION), REFERENCES) if len(outputs) > 1 else {}
        if len(outputs := self._with(SYSTEMS, TRANSLATION, "system")) > 1 or self._with("system"):
            self._uses |= dict.fromkeys(outputs, SYSTEMS)

    def _resemble(self, index: int, other: int) -> bool:
        """Whether two columns share as much of their wording as translations into one language do."""
        shared = total = 0
        for row in self._sheet.rows[:SHOWN_ROWS]:
            ours, theirs = (Counter(zip(t, t[1:], t[2:], strict=False)) for t in (row[index], row[other]))
            shared, total = shared + 2 * (ours & theirs).total(), total + ours.total() + theirs.total()
        return shared > 0.4 * total
