"""The widgets that panes share. None of them reads users' text as markup."""

from evalstudio.gui.widgets.buttons import ActionButton, Choice, Segmented, button
from evalstudio.gui.widgets.dialog import Dialog
from evalstudio.gui.widgets.layout import column, row
from evalstudio.gui.widgets.progress import JobProgress
from evalstudio.gui.widgets.table import TableView
from evalstudio.gui.widgets.text import (
    ElidedText,
    EmptyState,
    KeyCap,
    SearchField,
    Text,
    TextField,
    tooltip,
)

__all__ = [
    "ActionButton",
    "Choice",
    "Dialog",
    "ElidedText",
    "EmptyState",
    "JobProgress",
    "KeyCap",
    "SearchField",
    "Segmented",
    "TableView",
    "Text",
    "TextField",
    "button",
    "column",
    "row",
    "tooltip",
]
