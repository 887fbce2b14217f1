"""The choice of what intervals and tests resample, which all of a dataset's pages share."""

from dataclasses import replace

from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Choice, tooltip
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.metrics.units import DOCUMENT, ITEM

_TIP = (
    "The unit that intervals and tests resample. The items of one document are alike, so treating each as "
    "independent, as sacrebleu does, finds differences that other documents may not show."
)


class UnitChoice(Choice):
    """It keeps the unit in `session.choices`, so that exports and reports follow it."""

    def __init__(self, session: Session) -> None:
        super().__init__("Unit to resample", {DOCUMENT: "By document", ITEM: "By item"})
        self._session = session
        self.setToolTip(tooltip(_TIP))
        self.chosen.connect(self._keep)

    @property
    def resampling(self) -> Resampling:
        return self._session.choices.resampling or USUAL

    def follow(self) -> bool:
        """Show the session's unit. True if another page has changed it."""
        changed = self.value != self.resampling.unit
        self.set_value(self.resampling.unit)
        return changed

    def _keep(self, unit: str) -> None:
        self._session.choices = replace(self._session.choices, resampling=replace(self.resampling, unit=unit))
