"""The platform's file pickers, which start in the folder last used. Tests replace `pick`."""

import re
from pathlib import Path

from PySide6.QtCore import QMimeData, QStandardPaths
from PySide6.QtWidgets import QFileDialog, QHeaderView, QToolButton, QWidget

from evalstudio.core.portable_names import portable_name
from evalstudio.gui import theme
from evalstudio.gui.preferences import preference, remember
from evalstudio.project.paths import SUFFIX as SUFFIX

PROJECTS = f"EvalStudio projects (*{SUFFIX});;All files (*)"

_PICKER_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-grid-outline",
    "detailModeButton": "view-list-outline",
}
_Mode = QFileDialog.FileMode


def last_folder() -> Path:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    folders = (Path(folder) for folder in (preference("folder", ""), documents) if folder)
    return next((folder for folder in folders if folder.is_dir()), Path.home())


def choose_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    """`kinds` is a filter in Qt's form: `Tables (*.csv *.tsv);;All files (*)`."""
    return next(iter(pick(parent, title, _Mode.ExistingFile, kinds)), None)


def choose_files(parent: QWidget, title: str, kinds: str = "") -> list[Path]:
    return pick(parent, title, _Mode.ExistingFiles, kinds)


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return next(iter(pick(parent, title, _Mode.Directory)), None)


def choose_folder_to_import(parent: QWidget) -> Path | None:
    """The next picker starts beside it, since a project or an export does not belong among its texts."""
    if folder := choose_folder(parent, "Folder to import"):
        remember("folder", str(folder.parent))
    return folder


def choose_target(parent: QWidget, title: str, name: str, kinds: str = "") -> Path | None:
    """Where to write a file, suggesting `name`. Its ending is added if the user gives none."""
    ending = re.search(r"(\.\w{1,12})?\Z", name)
    assert ending
    name = portable_name(name[: ending.start()].strip(), longest=120) + ending[0]
    return next(iter(pick(parent, title, _Mode.AnyFile, kinds, name)), None)


def dropped(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def pick(parent: QWidget, title: str, mode: _Mode, kinds: str = "", name: str = "") -> list[Path]:
    picker = QFileDialog(parent, title, str(last_folder()), kinds)
    picker.setFileMode(mode)
    picker.resize(820, 520)
    # Where the desktop has no picker of its own, Qt's has black arrows in either theme.
    for tool in picker.findChildren(QToolButton):
        if tool.objectName() in _PICKER_ICONS:
            tool.setIcon(theme.icon(_PICKER_ICONS[tool.objectName()]))
    for header in picker.findChildren(QHeaderView):
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    if mode is _Mode.AnyFile:
        picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        picker.setDefaultSuffix(Path(name).suffix.lstrip("."))
        picker.selectFile(name)
        picker.filterSelected.connect(lambda kind: picker.setDefaultSuffix("".join(_suffixes(kind)[:1])[1:]))
    paths = [Path(path) for path in picker.selectedFiles()] if picker.exec() else []
    picker.deleteLater()
    if paths and mode is _Mode.AnyFile:
        paths = [_with_suffix_of(picker.selectedNameFilter(), paths[0], Path(name).suffix)]
    if paths:
        remember("folder", str(paths[0] if mode is _Mode.Directory else paths[0].parent))
    return paths


def _suffixes(kind: str) -> list[str]:
    return re.findall(r"\*(\.\w+)", kind)


def _with_suffix_of(kind: str, path: Path, suggested: str) -> Path:
    """Some pickers keep the suggested ending when another kind of file is chosen."""
    wanted = _suffixes(kind)
    if not wanted or path.suffix != suggested or suggested in wanted:
        return path
    # The picker has not asked whether that other file may be replaced.
    other = path.with_suffix(wanted[0])
    return path if other.exists() else other
