"""Gathering the licence texts of whatever a bundle's files come from."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

_LICENCE = re.compile(r"(?i)licen[cs]e|copying|notice|\.dist-info/sboms/")
_QT = ("Qt", "LGPL-3", "GPL-3", "ICU", "Apache-2.0", "Qt-components")
# Texts in licence_texts/, for what a package's own files leave out.
_ADDED = {
    "pyside6-essentials": _QT,
    "shiboken6": _QT[:3],
    "qtawesome": ("Material-Design-Icons", "Apache-2.0"),
    "sentencex": ("sentencex", "Apache-2.0"),
    "libsqlite": ("SQLite",),
    # Where Python comes with OpenSSL.
    "python": ("Apache-2.0",),
}

Origin = tuple[str, tuple[Path, ...]]
"""A package's name, and its licence texts."""


def write_licences(files: Iterable[Path], folder: Path) -> None:
    """Fill a folder for each package that one of the files belongs to. Exits if any file has no licence."""
    known = dict(_conda_files()) | dict(_pip_files())
    origins, unlicensed = set(), set()
    for file in map(Path.resolve, files):
        name, texts = known.get(file) or _unlisted_origin(file)
        texts += tuple(ROOT / "packaging/licence_texts" / f"{text}.txt" for text in _ADDED.get(name, ()))
        # A bill of materials names licences, but does not hold them.
        if all(text.suffix == ".json" for text in texts):
            unlicensed.add(name)
        origins.add((name, texts))
    if unlicensed:
        sys.exit(f"No licence text for {', '.join(sorted(unlicensed))}. Add one in packaging/licences.py.")
    shutil.rmtree(folder, ignore_errors=True)
    for name, texts in origins:
        (folder / name).mkdir(parents=True, exist_ok=True)
        for text in texts:
            alike = sum(other.name == text.name for other in texts) > 1
            shutil.copyfile(text, folder / name / ("-".join(text.parts[-3:]) if alike else text.name))


def _pip_files() -> Iterator[tuple[Path, Origin]]:
    for package in distributions():
        name = re.sub(r"[-_.]+", "-", package.name).lower()
        base, files = Path(str(package.locate_file(""))).resolve(), package.files or []
        texts = tuple(
            base / file
            for file in files
            if _LICENCE.search(file.as_posix()) and file.suffix not in (".py", ".pyc", ".pyi")
        )
        if name != "evalstudio":
            yield from ((base / file, (name, texts)) for file in files)


def _conda_files() -> Iterator[tuple[Path, Origin]]:
    prefix = Path(sys.base_prefix).resolve()
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        folder = Path(package.get("extracted_package_dir") or package["link"]["source"], "info/licenses")
        texts = tuple(filter(Path.is_file, folder.rglob("*")))
        yield from ((prefix / file, (package["name"], texts)) for file in package["files"])


def _unlisted_origin(file: Path) -> Origin:
    """Of one of our own files, one of Python's, or a library of the system."""
    ours = any(file.is_relative_to(ROOT / name) for name in ("evalstudio", "resources", "build"))
    is_metadata = any(folder.match("evalstudio-*.dist-info") for folder in file.parents)
    if is_metadata or (ours and "site-packages" not in file.parts):
        return "evalstudio", (ROOT / "LICENSE",)
    if shutil.which("dpkg") and "site-packages" not in file.parts:
        # The package may list /usr/lib as /lib.
        for path in (str(file), str(file).removeprefix("/usr")):
            owner = subprocess.run(["dpkg", "-S", path], capture_output=True, check=False).stdout.decode()
            if (text := Path("/usr/share/doc", name := owner.partition(":")[0], "copyright")).is_file():
                cited = re.findall(
                    r"/usr/share/common-licenses/[\w.-]*\w", text.read_text("utf-8", "replace")
                )
                return name, (text, *filter(Path.is_file, map(Path, sorted(set(cited)))))
    prefix = Path(sys.base_prefix).resolve()
    if file.is_relative_to(prefix) and "site-packages" not in file.parts:
        texts = (*prefix.glob("LICENSE*"), *Path(sysconfig.get_path("stdlib")).glob("LICENSE*"))
        return ("python", texts) if texts else ("Python itself", ())
    return str(file), ()
