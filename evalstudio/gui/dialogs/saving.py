"""Asking where a table should go, and writing it there."""

from collections.abc import Callable

from PySide6.QtWidgets import QApplication

from evalstudio.core.tables import Table
from evalstudio.gui import files
from evalstudio.gui.session import Session
from evalstudio.project.exports.saving import save_table

TABLES = "CSV (*.csv);;Excel workbook (*.xlsx);;Tab-separated (*.tsv)"


def ask_to_save_table(session: Session, name: str, table: Callable[[], Table]) -> None:
    """`name` is suggested for the file, without an ending. The table is made only once a file is chosen."""
    parent = QApplication.activeModalWidget() or session.window
    if path := files.choose_target(parent, "Save the table", f"{name}.csv", TABLES):
        with session.guard():
            save_table(table(), path)
            session.notify(f"Wrote {path}")
