"""How a dataset is judged: its protocol, and what errors cost."""

from dataclasses import dataclass, replace

from evalstudio.annotations.judgments import Protocol
from evalstudio.annotations.protocols import PROTOCOLS, ProtocolSpec
from evalstudio.core.datasets import Role, Settings
from evalstudio.core.errors import InputError
from evalstudio.metrics.human.ratings import MqmWeights
from evalstudio.store.store import Store

LIKERT_STEPS = (
    "Unusable: most of the meaning is lost or wrong",
    "Poor: important parts are wrong or missing",
    "Fair: the gist is right, with clear faults",
    "Good: the meaning is right, with small slips",
    "Excellent: nothing needs changing",
)


@dataclass(frozen=True, slots=True)
class Rules:
    """How a dataset is judged. They are kept among its settings."""

    protocol: Protocol = Protocol.PREFERENCE
    seed: str = "12345"
    repeats: int = 0
    """The percentage of pairs that are asked again with their sides swapped."""
    categories: bool = False
    """Whether errors are given MQM categories. The closing score may then be left out."""
    references: bool = False
    """Whether references are judged too, like systems."""
    steps: tuple[str, ...] = LIKERT_STEPS

    @property
    def spec(self) -> ProtocolSpec:
        return PROTOCOLS[self.protocol]

    @property
    def score_optional(self) -> bool:
        return self.spec.marks_errors and self.categories

    @property
    def judged_roles(self) -> tuple[Role, ...]:
        return (Role.SYSTEM, Role.GOLD) if self.references else (Role.SYSTEM,)

    @classmethod
    def of(cls, settings: Settings) -> "Rules":
        protocol, repeats = settings.get("protocol", ""), settings.get("repeats", "")
        return cls(
            Protocol(protocol) if protocol in PROTOCOLS else Protocol.PREFERENCE,
            settings.get("judging_seed", "12345"),
            min(int(repeats), 100) if repeats.isdecimal() else 0,
            settings.get("categories") == "yes",
            settings.get("judge_references") == "yes",
            tuple(settings.get(f"likert_{n}") or step for n, step in enumerate(LIKERT_STEPS, 1)),
        )


def set_rules(store: Store, dataset: str, rules: Rules) -> None:
    """Judgments already given stay, and count under their own protocol."""
    if not 0 <= rules.repeats <= 100 or len(rules.steps) != len(LIKERT_STEPS):
        raise InputError("Repeats are a percentage from 0 to 100, and a Likert scale has five steps")
    settings = {
        "protocol": str(Protocol(rules.protocol)),
        "judging_seed": str(rules.seed),
        "repeats": str(rules.repeats),
        "categories": "yes" if rules.categories else "no",
        "judge_references": "yes" if rules.references else "no",
        **{f"likert_{n}": step for n, step in enumerate(rules.steps, 1)},
    }
    _update_settings(store, dataset, settings, "Change how outputs are judged")


def set_weights(store: Store, dataset: str, weights: str) -> None:
    """What MQM errors cost, as in `major=10, minor/fluency/punctuation=1`, over the usual weights."""
    _update_settings(store, dataset, {"mqm_weights": str(MqmWeights(weights))}, "Change the MQM weights")


def _update_settings(store: Store, name: str, settings: Settings, description: str) -> None:
    with store.step(description):
        dataset = store.datasets.get(name)
        store.datasets.update(name, replace(dataset, settings={**dataset.settings, **settings}))
