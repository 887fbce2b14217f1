# What PyInstaller puts in the bundle. packaging/bundle.py runs it.
import sys
from fnmatch import fnmatch
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

ROOT = Path(SPECPATH).parent
sys.path[:0] = [SPECPATH, str(ROOT)]
from evalstudio import __version__
from licences import write_licences

# Running models needs gigabytes; readline is GPL; the rest are optional imports of our libraries.
LEFT_OUT = ["torch", "transformers", "peft", "huggingface_hub", "sentencepiece"]
LEFT_OUT += ["readline", "tkinter", "matplotlib", "pytest", "mypy"]
# pyarrow's hook takes all of it, though Parquet needs neither its network clients nor its C++ sources.
UNUSED = ["*_flight*", "*arrow_s3*", "*arrow_gcs*", "*arrow_azure*", "*/_s3fs*", "*/_gcsfs*", "*/_azurefs*"]
UNUSED += [f"pyarrow/{folder}/*" for folder in ("include", "includes", "src", "tests")]
# Windows 10 and later have these themselves.
UNUSED += ["api-ms-win-*", "ucrtbase.dll"]
# Mesa, which Qt needs only to draw with OpenGL, comes without its licence.
UNUSED += ["*opengl32sw.dll"]
# So do the libraries in these readers of pictures, which the app never shows.
UNUSED += [f"*/imageformats/*q{name}.*" for name in ("tiff", "webp", "pdf")]
# Their versions are shown in the report, or asked for by the libraries themselves.
VERSIONED = ["evalstudio", "sacrebleu", "numpy", "scipy", "sqlite-utils", "PySide6-Essentials"]


def is_used(entry):
    name = Path(entry[0]).as_posix()
    if name.startswith("qtawesome/fonts/"):
        return "materialdesignicons6" in name
    return not any(fnmatch(name, pattern) for pattern in UNUSED)


def icon(ending):
    reader, file = QImageReader(str(ROOT / "resources/icons/evalstudio.svg")), f"{workpath}/icon.{ending}"
    reader.setScaledSize(QSize(256, 256))
    return file if reader.read().save(file) else sys.exit(f"Qt could not write {file}.")


analysis = Analysis(
    [str(ROOT / "evalstudio/__main__.py")],
    pathex=[str(ROOT)],
    # Tasks, panes and commands are found by their place, not by an import. qtawesome's hook brings the icons' font.
    hiddenimports=[*collect_submodules("evalstudio"), *collect_submodules("sacrebleu.tokenizers"), "qtawesome"],
    excludes=LEFT_OUT,
    datas=[
        (ROOT / "resources", "evalstudio/_resources"),
        (ROOT / "evalstudio/runners/sandbox_supervisor.py", "evalstudio/runners"),
        *(each for name in VERSIONED for each in copy_metadata(name)),
    ],
)
files, licences = list(filter(is_used, analysis.binaries + analysis.datas)), ROOT / "build/licences"
sources = [source for _, source, kind in files + analysis.pure + analysis.scripts if kind != "SYMLINK" and source != "-"]
write_licences(map(Path, sources), licences)

MAC, WINDOWS = sys.platform == "darwin", sys.platform == "win32"
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="evalstudio",
    console=not MAC,
    # A double click should not leave a console open.
    hide_console="hide-early" if WINDOWS else None,
    icon=icon("ico") if WINDOWS else None,
)
# People move a Mac's app out of its folder, so it holds the licences too.
folder = COLLECT(program, files, Tree(str(licences), prefix="licences") if MAC else [], name="evalstudio")
if MAC:
    TYPE = "org.evalstudio.project"
    BUNDLE(
        folder,
        name="EvalStudio.app",
        icon=icon("icns"),
        bundle_identifier="org.evalstudio.EvalStudio",
        version=__version__,
        info_plist={
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "EvalStudio project",
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [TYPE],
                }
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": TYPE,
                    "UTTypeDescription": "EvalStudio project",
                    "UTTypeConformsTo": ["public.data", "public.database"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["evalstudio"]},
                }
            ],
        },
    )
