"""A campaign's plan as a small TOML file that people can read and write.

`[assumptions]` has the `seconds` for a judgment, the `spread` (the standard deviation of a difference between
two systems on a segment) and its `correlation` within a document. `[labels]` and `[fields]` are as in a
scheme file.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from evalstudio.annotations.judgments import Protocol
from evalstudio.annotations.scheme import Scheme
from evalstudio.core.datasets import Field, Subject
from evalstudio.core.errors import EvalStudioError, InputError
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table_writer import write_file
from evalstudio.formats.scheme_file import SchemeReader, assignments, scheme_text
from evalstudio.project.campaigns.planning import (
    ASSUMPTIONS,
    GOALS,
    LIMITS,
    Assumption,
    CampaignSetup,
    check_number,
    forecast,
    usual_setup,
)
from evalstudio.project.judgments.rules import LIKERT_STEPS, MOST_COLUMNS, ReferenceUse
from evalstudio.project.overwriting import check_output
from evalstudio.project.paths import Location, as_path
from evalstudio.store.store import Store

_PLAN: dict[str, dict[str, type]] = {
    "": {"systems": list, "judges": list, "overlap": float, "goal": str, "tutorial": bool, "checks": int},
    "sample": {"documents": int, "segments": int, "strata": str, "seed": int},
    "budget": {"judgments": int, "hours": float, "rounds": int},
    "assumptions": {"pilot": str, "seconds": float, "spread": float, "correlation": float},
}
"""By the file's table, the parts of a `Plan`."""
_RULES: dict[str, tuple[str, type]] = {
    "name": ("protocol", str),
    "whole_documents": ("documents", bool),
    "side_by_side": ("side_by_side", int),
    "reference": ("reference", str),
    "judge_references": ("references", bool),
    "categories": ("categories", bool),
    "own_typology": ("own_typology", bool),
    "repeats": ("repeats", int),
    "steps": ("steps", list),
}
"""By its name in the table `protocol`, a part of the `Rules`."""
_CHOICES: dict[str, list[Any]] = {
    "goal": list(GOALS),
    "name": list(Protocol),
    "reference": list(ReferenceUse),
}
_RANGES = {"side_by_side": (1, MOST_COLUMNS), "repeats": (0, 100)}


def load_plan(store: Store, path: Location, dataset: str | None = None) -> CampaignSetup:
    """Nothing is written. `dataset` overrides the file's. What the file leaves out is as usual."""
    source = Source(as_path(path))
    source.check()
    return _PlanReader(source).setup(store, dataset)


def save_plan(store: Store, setup: CampaignSetup, path: Location, *, overwrite: bool = False) -> None:
    """With the dataset's own questions and categories, so that the file serves another project too."""
    path = as_path(path)
    fields = {field.name: field for field in (*store.fields.all(setup.dataset), *setup.questions)}
    questions = tuple(field for field in fields.values() if field.subject is Subject.OUTPUT)
    labels = {label.name: label for label in (*store.labels.all(setup.dataset), *setup.categories)}
    categories = tuple(labels.values()) if setup.rules.score_optional else setup.categories
    check_output(path, store, overwrite=overwrite)
    basis = None
    # A plan can be saved before it has judges, or can be run at all.
    with suppress(EvalStudioError):
        basis = forecast(
            store, replace(setup, plan=replace(setup.plan, judges=setup.plan.judges or ("?",)))
        ).basis
    write_file(path, plan_text(replace(setup, questions=questions, categories=categories), basis))


def plan_text(setup: CampaignSetup, basis: Mapping[str, Assumption] | None = None) -> str:
    """Assumptions that are not stated become comments, so that a pilot can still replace a guess."""
    plan = replace(setup.plan, judgments=0) if setup.plan.hours else setup.plan
    tables: dict[str, dict[str, Any]] = {"": {"dataset": setup.dataset}}
    tables["protocol"] = {key: getattr(setup.rules, name) for key, (name, _) in _RULES.items()}
    if setup.rules.steps == LIKERT_STEPS and not setup.rules.spec.stepped:
        del tables["protocol"]["steps"]
    for table, names in _PLAN.items():
        for name in names:
            value = getattr(plan, name)
            # These say something even when they are empty.
            if value or (
                value is not None
                and name in ("overlap", "strata", "correlation", "seed", "tutorial", "checks")
            ):
                tables.setdefault(table, {})[name] = value
    lines = {table: assignments(own) for table, own in tables.items()}
    for name, (value, source) in (basis or {}).items():
        if getattr(plan, name) is None:
            about = f"# {ASSUMPTIONS[name]}. This is {source}: remove the # to state yours."
            lines.setdefault("assumptions", []).extend([about, f"# {name} = {value:.4g}"])
    texts = ["\n".join([f"[{table}]"] * bool(table) + own) + "\n" for table, own in lines.items()]
    return "\n".join(filter(None, [*texts, scheme_text(Scheme((), setup.categories, setup.questions))]))


class _PlanReader(SchemeReader):
    def setup(self, store: Store, dataset: str | None) -> CampaignSetup:
        top, tables = self._parse(), [*filter(None, _PLAN), "protocol", "labels", "fields"]
        if not top:
            raise self._source.error("The file holds no plan", remedy='Start it with judges = ["Ann", "Bo"].')
        self._check_names(top, ["dataset", *_PLAN[""], *tables], ())
        for name in (name for name in tables if not isinstance(top.get(name, {}), dict)):
            raise self._error(
                f"{name} is the name of a table", (name,), f"Write its settings under [{name}]."
            )
        loose = {name: value for name, value in top.items() if name not in tables}
        plan = self._checked(loose, {"dataset": str, **_PLAN[""]}, ())
        named = plan.pop("dataset", None)
        for table in filter(None, _PLAN):
            plan |= self._checked(top.get(table, {}), _PLAN[table], (table,))
        types = {key: kind for key, (_, kind) in _RULES.items()}
        rules = self._checked(top.get("protocol", {}), types, ("protocol",))
        with self._located(("dataset",)):
            usual = usual_setup(store, dataset or named)
        questions = [
            self._question(name, entry)
            for name, entry in self._entries(top.get("fields", {}), ("fields",)).items()
        ]
        categories = [
            self._label("span", entry, ("labels", name))
            for name, entry in self._entries(top.get("labels", {}), ("labels",)).items()
        ]
        self._check_keys([*categories, *questions])
        # Whoever lists categories means them to be offered.
        rules = {"categories": True, **rules} if categories else rules
        if rules.get("name") is Protocol.POST_EDIT:
            # An editor would borrow from the outputs beside the one being corrected.
            rules.setdefault("side_by_side", 1)
        return CampaignSetup(
            usual.dataset,
            replace(usual.plan, **plan),
            replace(usual.rules, **{_RULES[key][0]: value for key, value in rules.items()}),
            tuple(questions),
            tuple(categories),
        )

    def _question(self, name: str, entry: object) -> Field:
        settings = entry if isinstance(entry, dict) else {"description": entry}
        field = self._field({"subject": str(Subject.OUTPUT), **settings}, ("fields", name))
        if field.subject is not Subject.OUTPUT:
            raise self._error(f"{name} is not about an output", ("fields", name), "Leave out its subject.")
        return field

    def _checked(
        self, table: dict[str, Any], types: dict[str, type], keys: tuple[str, ...]
    ) -> dict[str, Any]:
        settings = self._settings(table, types, keys)
        for name, value in settings.items():
            if name in _CHOICES:
                self._check_names([value], list(map(str, _CHOICES[name])), (*keys, name))
                settings[name] = next(choice for choice in _CHOICES[name] if choice == value)
            elif name == "steps" and len(value) != len(LIKERT_STEPS):
                remedy = "Give five different texts, from worst to best."
                raise self._error(f"A Likert scale cannot have {len(value)} steps", (*keys, name), remedy)
            elif name in LIMITS:
                with self._located((*keys, name)):
                    check_number(name, value)
            elif name in _RANGES and not _RANGES[name][0] <= value <= _RANGES[name][1]:
                remedy = "Give a number from {} to {}.".format(*_RANGES[name])
                raise self._error(f"{name} cannot be {value}", (*keys, name), remedy)
        return settings

    @contextmanager
    def _located(self, keys: tuple[str, ...]) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self._error(error.cause, keys, error.remedy) from None
