"""How a dataset is judged: its protocol, and what errors cost."""

from dataclasses import dataclass, replace
from enum import StrEnum

from evalstudio.annotations.judgments import Protocol
from evalstudio.annotations.protocols import PROTOCOLS, ProtocolSpec
from evalstudio.core.datasets import Label, Role, Settings
from evalstudio.core.errors import InputError
from evalstudio.core.judging_queue import draw
from evalstudio.metrics.human.ratings import MqmWeights
from evalstudio.resources import resource
from evalstudio.store.store import Store

LIKERT_STEPS = (
    "Unusable: most of the meaning is lost or wrong",
    "Poor: important parts are wrong or missing",
    "Fair: the gist is right, with clear faults",
    "Good: the meaning is right, with small slips",
    "Excellent: nothing needs changing",
)

MOST_COLUMNS = 4
DOCUMENT_CONTEXT = 10
"""Where documents are judged, how many source segments are shown before and after an excerpt."""


class ReferenceUse(StrEnum):
    """When a judge sees the reference."""

    ON_DEMAND = "on_demand"
    """In the project itself. Hand-outs hold none."""
    SHOWN = "shown"
    """From the start, and in hand-outs too."""
    HIDDEN = "hidden"


@dataclass(frozen=True, slots=True)
class Rules:
    """How a dataset is judged. They are kept among its settings."""

    protocol: Protocol = Protocol.PREFERENCE
    seed: str = "12345"
    repeats: int = 0
    """The percentage of pairs that are asked again with their sides swapped."""
    categories: bool = False
    """Whether errors are given categories. The closing score may then be left out."""
    references: bool = False
    """Whether references are judged too, like systems."""
    steps: tuple[str, ...] = LIKERT_STEPS
    documents: bool = False
    """Whether a page holds a whole document, and not one segment."""
    side_by_side: int = 1
    """The most outputs on a page. A preference always has two."""
    reference: ReferenceUse = ReferenceUse.ON_DEMAND
    own_typology: bool = False
    """Whether only the dataset's labels are offered as `categories`, without MQM's."""

    @property
    def columns(self) -> int:
        return 2 if self.spec.paired else self.side_by_side

    @property
    def reference_use(self) -> ReferenceUse:
        """A reference that is being judged would be recognised among the outputs."""
        return ReferenceUse.HIDDEN if self.references else ReferenceUse(self.reference)

    @property
    def spec(self) -> ProtocolSpec:
        return PROTOCOLS[self.protocol]

    @property
    def score_optional(self) -> bool:
        return self.spec.marks_errors and self.categories

    @property
    def judged_roles(self) -> tuple[Role, ...]:
        return (Role.SYSTEM, Role.GOLD) if self.references else (Role.SYSTEM,)

    def draw(self, *about: object) -> float:
        return draw(self.seed, *about)

    @classmethod
    def of(cls, settings: Settings) -> "Rules":
        protocol, repeats = settings.get("protocol", ""), settings.get("repeats", "")
        columns, reference = settings.get("side_by_side", ""), settings.get("show_reference", "")
        return cls(
            Protocol(protocol) if protocol in PROTOCOLS else Protocol.PREFERENCE,
            settings.get("judging_seed", "12345"),
            min(int(repeats), 100) if repeats.isdecimal() else 0,
            settings.get("categories") == "yes",
            settings.get("judge_references") == "yes",
            tuple(settings.get(f"likert_{n}") or step for n, step in enumerate(LIKERT_STEPS, 1)),
            settings.get("whole_documents") == "yes",
            min(max(int(columns), 1), MOST_COLUMNS) if columns.isdecimal() else 1,
            ReferenceUse(reference) if reference in tuple(ReferenceUse) else ReferenceUse.ON_DEMAND,
            settings.get("own_typology") == "yes",
        )


def error_typology(store: Store, dataset: str) -> list[Label]:
    """The categories that a judge is offered: the dataset's labels, after MQM's unless it has its own."""
    rules = Rules.of(store.datasets.get(dataset).settings)
    if not (rules.spec.marks_errors and rules.categories):
        return []
    names = [] if rules.own_typology else resource("labels", "mqm.txt").read_text("utf-8").splitlines()
    by_name = {name: Label(name) for name in names}
    # A category becomes a label when it is first used, and gains a colour that is not shown.
    return list(
        (by_name | {each.name: replace(each, colour="") for each in store.labels.all(dataset)}).values()
    )


def set_rules(store: Store, dataset: str, rules: Rules) -> None:
    """Set how a dataset is judged. Judgments already given stay, and count under their own protocol."""
    if not 0 <= rules.repeats <= 100 or len(rules.steps) != len(LIKERT_STEPS):
        raise InputError("Repeats are a percentage from 0 to 100, and a Likert scale has five steps")
    if not 1 <= rules.side_by_side <= MOST_COLUMNS or rules.reference not in tuple(ReferenceUse):
        raise InputError(
            f"From 1 to {MOST_COLUMNS} outputs can stand side by side, "
            f"and the reference is one of {', '.join(ReferenceUse)}"
        )
    was = Rules.of(store.datasets.get(dataset).settings)
    if store.campaigns.id(dataset) and (was.protocol, was.references) != (rules.protocol, rules.references):
        raise InputError(
            "The campaign's pages were dealt for this protocol and these systems",
            remedy="To change them, discard its plan under Campaign.",
        )
    settings = {
        "protocol": str(Protocol(rules.protocol)),
        "judging_seed": str(rules.seed),
        "repeats": str(rules.repeats),
        "categories": "yes" if rules.categories else "no",
        "judge_references": "yes" if rules.references else "no",
        "whole_documents": "yes" if rules.documents else "no",
        "side_by_side": str(rules.side_by_side),
        "show_reference": str(rules.reference),
        "own_typology": "yes" if rules.own_typology else "no",
        **{f"likert_{n}": step for n, step in enumerate(rules.steps, 1)},
    }
    update_settings(store, dataset, settings, "Change how outputs are judged")


def set_weights(store: Store, dataset: str, weights: str) -> None:
    """What MQM errors cost, as in `major=10, minor/fluency/punctuation=1`, over the usual weights."""
    update_settings(store, dataset, {"mqm_weights": str(MqmWeights(weights))}, "Change the MQM weights")


def update_settings(store: Store, name: str, settings: Settings, description: str) -> None:
    with store.step(description):
        dataset = store.datasets.get(name)
        store.datasets.update(name, replace(dataset, settings={**dataset.settings, **settings}))
