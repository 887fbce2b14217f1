"""Checking the settings that a script or a command gives for a ranking. None may be silently ignored."""

from collections.abc import Collection, Iterable, Mapping

from evalstudio.core.datasets import Settings, as_settings
from evalstudio.core.errors import InputError
from evalstudio.tasks.judged import STANDARDISE
from evalstudio.tasks.ranking import Ranking
from evalstudio.tasks.stopping import ANALYSIS, FIXED, PREFERENCE, margin_setting
from evalstudio.tasks.task import SWITCH, Task

_MARGIN = margin_setting("")


def ranking_settings(given: Mapping[str, object] | None, tasks: Iterable[Task]) -> Settings:
    """As text. They may include the options of the datasets' tasks."""
    settings, options = as_settings(given), (option.name for task in tasks for option in task.options)
    known = dict.fromkeys([STANDARDISE, ANALYSIS, "mqm_weights", margin_setting("SCORE"), "lang", *options])
    if unknown := [name for name in settings if name not in known and not name.startswith(_MARGIN)]:
        raise InputError(f"A ranking has no setting {unknown[0]!r}", remedy=f"It has: {', '.join(known)}.")
    if (value := settings.get(STANDARDISE, "no")) not in SWITCH:
        raise InputError(f"{STANDARDISE} cannot be {value!r}", remedy="Give True or False.")
    return settings


def check_settings_apply(settings: Settings, rankings: Collection[Ranking]) -> None:
    known = {name for ranking in rankings for name in ranking.judged.ratings}
    known |= {PREFERENCE for ranking in rankings if ranking.judged.preferences}
    margins = {name.removeprefix(_MARGIN) for name in settings if name.startswith(_MARGIN)}
    if known and (unknown := sorted(margins - known)):
        raise InputError(
            f"The judgments have no score {unknown[0]!r} to give a margin",
            remedy=f"Write it as in {min(known)}=1. They have {', '.join(sorted(known))}.",
        )
    if settings.get(ANALYSIS) == FIXED and any(ranking.analysis.goal for ranking in rankings):
        raise InputError(
            "These judgments were steered to the open pairs, so their number was never fixed",
            remedy="Ask for no analysis, or the sequential one.",
        )
