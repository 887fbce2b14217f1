"""Saving what is on screen, never in a project's place."""

from pathlib import Path

from evalstudio.core.tables import Table
from evalstudio.formats.files.table_writer import write_file, write_table
from evalstudio.project.exports.exporting import refuse_project


def save_table(table: Table, path: Path) -> None:
    """As CSV, TSV or an Excel workbook, by the name's ending."""
    refuse_project(path)
    write_table(table, path)


def save_picture(content: bytes, path: Path) -> None:
    refuse_project(path)
    write_file(path, content)
