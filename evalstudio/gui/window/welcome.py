"""The page shown while no project is open."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QWidget

from evalstudio.gui import files, theme
from evalstudio.gui.actions import Action
from evalstudio.gui.preferences import preference, remember
from evalstudio.gui.widgets import ActionButton, JobProgress, Text, button, column, row, tooltip
from evalstudio.gui.widgets.rows import ListRow, RowDelegate, add_row
from evalstudio.gui.widgets.text import Picture

_RECENT = 5


def recent_projects() -> list[Path]:
    names: list[str] = preference("recent", [])
    return [Path(name) for name in names if isinstance(name, str) and Path(name).is_file()]


def note_recent(path: Path) -> None:
    paths = dict.fromkeys([path, *recent_projects()])
    remember("recent", [str(recent) for recent in paths][:_RECENT])


class Welcome(QFrame):
    def __init__(
        self,
        actions: Mapping[str, Action],
        open_project: Callable[[Path], object],
        take_files: Callable[[Sequence[Path]], object],
    ) -> None:
        super().__init__()
        theme.styled(self, "panel")
        self._open_project = open_project
        self._take_files = take_files
        self._paths: list[Path] = []
        self.progress = JobProgress()
        self.recent = theme.styled(QListWidget(), "bare")
        self.recent.setAccessibleName("Recent projects")
        self.recent.setItemDelegate(RowDelegate(self.recent))
        self.recent.setMouseTracking(True)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.itemClicked.connect(self._open)
        self.recent.itemActivated.connect(self._open)
        self._heading = Text("Recent projects", "heading")
        starts = [
            ActionButton(actions["sample"], "Try the sample project", "primary"),
            ActionButton(actions["new"], "New project"),
            ActionButton(actions["open"], "Open a project"),
        ]
        for start in starts:
            start.setMinimumHeight(42)
        drop = theme.styled(QFrame(), "card")
        words = column(
            Text("Or drop files anywhere in this window", "strong"),
            Text(
                "Texts, tables, annotations, a system's output, or a file that you were sent to work on.",
                "muted",
                wrap=True,
            ),
            spacing=2,
        )
        drop.setLayout(
            row(
                Picture("tray-arrow-down", 32, "accent"),
                words,
                column(
                    button("Choose files…", self._choose_files),
                    button("Choose a folder…", self._choose_folder),
                ),
                spacing=16,
                margins=20,
                grow=words,
            )
        )
        page = QWidget()
        page.setFixedWidth(640)
        page.setLayout(
            column(
                row(Picture(theme.app_icon(), 44), Text("EvalStudio", "display"), None, spacing=12),
                Text(
                    "Annotate texts, judge translations, inspect language models, and see which system is "
                    "better. Everything stays on this computer, and every edit is saved as you make it.",
                    "muted",
                    wrap=True,
                ),
                12,
                row(*starts, spacing=12),
                self.progress,
                drop,
                12,
                self._heading,
                self.recent,
                spacing=12,
            )
        )
        self.setLayout(column(None, row(None, page, None), None, margins=16))

    def refresh(self) -> None:
        self._paths = recent_projects()
        self.recent.clear()
        for path in self._paths:
            add_row(self.recent, ListRow(path.stem, str(path.parent), "file-outline")).setToolTip(
                tooltip(str(path))
            )
        self.recent.setFixedHeight(RowDelegate.HEIGHT * len(self._paths) + 4)
        self.recent.setVisible(bool(self._paths))
        self._heading.setVisible(bool(self._paths))

    def _choose_files(self) -> None:
        if paths := files.choose_files(self, "Choose files"):
            self._take_files(paths)

    def _choose_folder(self) -> None:
        if folder := files.choose_folder_to_import(self):
            self._take_files([folder])

    def _open(self, item: QListWidgetItem) -> None:
        if self.isVisible():
            self._open_project(self._paths[self.recent.row(item)])
