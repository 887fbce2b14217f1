"""The warning for scores that rest on one of several versions of an answer."""

from evalstudio.core.results import counted
from evalstudio.project.scores.lineup import listed
from evalstudio.store.merge import open_conflicts
from evalstudio.store.store import Store


def undecided(store: Store, dataset: str) -> list[str]:
    """A note if a merge has left versions to choose between, of which only one is counted meanwhile."""
    layers = [conflict.layer for conflict in open_conflicts(store) if conflict.dataset == dataset]
    if not layers:
        return []
    answers = f"{counted(len(layers), 'answer')} in {listed(list(dict.fromkeys(layers)), 4)}"
    return [f"Figures may change once you choose between the versions of {answers}."]
