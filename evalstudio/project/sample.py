"""The sample project, built from the bundled files by the ordinary importer."""

import tomllib
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from evalstudio.annotations.relations import RELATIONS
from evalstudio.core.progress import Progress, silent
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.home import home
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.project.exports.exporting import TABLES, export
from evalstudio.project.imports.importing import apply_import, plan_import
from evalstudio.project.paths import make_folder
from evalstudio.project.scores.selection import NothingToScore
from evalstudio.resources import resource
from evalstudio.store.store import Store
from evalstudio.tasks import task_names


def sample_path() -> Path:
    """Where the sample project lies unless the user names a place."""
    return home() / "Sample.evalstudio"


def build_sample(path: str | PathLike[str] | None = None, progress: Progress = silent) -> Path:
    """Build the sample project and return its path. A project that is already there is left as it is."""
    path = Path(path or sample_path())
    if path.exists():
        Store(path).close()
        return path
    manifests = [file for task in task_names() for file in sorted(resource("sample", task).glob("*.toml"))]
    with Store.building(path) as store:
        for done, manifest in enumerate(manifests):
            progress(done, len(manifests), "Building the sample project")
            _add_dataset(store, manifest)
    return path


def export_sample(store: Store) -> Path:
    """Write every dataset's tables to a folder beside the project, and return the folder."""
    folder = store.path.with_name(f"{store.path.stem} tables")
    make_folder(folder)
    for dataset in store.datasets.all():
        stem = "".join(letter if letter.isalnum() else "-" for letter in dataset.name.lower())
        has_relations = RELATIONS in scheme_of(store, dataset.name)
        for table in (name for name in TABLES if name != "relations" or has_relations):
            with suppress(NothingToScore):
                export(store, dataset.name, folder / f"{stem}-{table}.csv", table=table)
    return folder


def _add_dataset(store: Store, manifest: Path) -> None:
    recipe = tomllib.loads(manifest.read_text(encoding="utf-8"))
    name = recipe["dataset"]
    for entry in recipe["import"]:
        options = ReadOptions.of(**{key: entry[key] for key in ("layer", "role", "format") if key in entry})
        sources = [Source(manifest.parent / file, options) for file in entry["files"]]
        plan = plan_import(store, sources, dataset=name, task=recipe["task"])
        apply_import(store, plan)
        for layer in store.layers.all(name):
            if "description" in entry and plan.answers.get(layer.name):
                meta = {**layer.meta, "description": entry["description"]}
                store.layers.update(name, layer.name, replace(layer, meta=meta))
    dataset, guidelines = store.datasets.get(name), recipe.get("guidelines", "").strip()
    settings = {**dataset.settings, **recipe.get("settings", {})}
    store.datasets.update(name, replace(dataset, settings=settings, guidelines=guidelines))
