"""Several models at once: what a name stands for, and names that tell the models apart."""

import glob
import os
import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from evalstudio.core.text.ordering import natural_order
from evalstudio.runners.runner import Model


def _path(name: str) -> Path:
    try:
        return Path(name).expanduser()
    except RuntimeError:
        return Path(name)


def _is(test: Callable[[Path], bool], path: Path) -> bool:
    """False too for what cannot be a path, or cannot be looked at."""
    try:
        return test(path)
    except OSError:
        return False


def _is_model(folder: Path) -> bool:
    return any(_is(Path.is_file, folder / name) for name in ("config.json", "adapter_config.json"))


def is_folder(name: str) -> bool:
    return bool(name) and _is(Path.is_dir, _path(name))


def _models_among(folders: Iterable[Path]) -> list[str]:
    return sorted(map(str, filter(_is_model, folders)), key=natural_order)


def models_within(folder: Path) -> list[str]:
    """The folders in this one that hold a model, as a training run leaves them."""
    try:
        return _models_among(folder.iterdir())
    except OSError:
        return []


def expand(names: Iterable[str]) -> list[str]:
    """Each model once. A name may be a folder of models, a pattern with `*`, or `name@first,second`."""
    expanded: list[str] = []
    for name in names:
        path = _path(name)
        repository, at, revisions = name.partition("@")
        if is_folder(name):
            expanded += [name] if _is_model(path) else models_within(path) or [name]
        elif "*" in name:
            pattern = "*".join(map(glob.escape, re.split(r"\*+", str(path.relative_to(path.anchor)))))
            expanded += _models_among(Path(path.anchor).glob(pattern)) or [name]
        elif at and "," in revisions:
            expanded += [f"{repository}@{each.strip()}" for each in revisions.split(",") if each.strip()]
        else:
            expanded.append(name)
    distinct: dict[object, str] = {}
    for name in expanded:
        distinct.setdefault(_path(name).resolve() if is_folder(name) else name, name)
    return list(distinct.values())


def _endings(name: str) -> list[str]:
    """Ever longer: `final`, `small/final`, `runs/small/final`."""
    if is_folder(name):
        parts, revision = Path(os.path.normpath(_path(name).absolute())).parts[1:], ""
    else:
        repository, at, rest = name.partition("@")
        parts, revision = Path(repository).parts, at + rest
    return ["/".join(parts[-size:]) + revision for size in range(1, len(parts) + 1)] or ["model"]


def named_apart(models: Sequence[Model]) -> list[Model]:
    """Each with the shortest ending of its name that no other has. Those of one folder are named alike."""
    endings = [_endings(model.name) for model in models]
    sizes: dict[str, int] = {}
    folders = [own[-1].partition("@")[0].rpartition("/")[0] for own in endings]
    for own, folder in zip(endings, folders, strict=True):
        others = {ending for other in endings if other is not own for ending in other}
        size = next((size for size, ending in enumerate(own) if ending not in others), len(own) - 1)
        sizes[folder] = max(size, sizes.get(folder, 0))
    return [
        replace(model, label=own[min(sizes[folder], len(own) - 1)])
        for model, own, folder in zip(models, endings, folders, strict=True)
    ]


def name_beside(model: Model, others: Container[str]) -> str:
    """Its short name; or if another model has that already, a longer ending of its name."""
    longer = (ending for ending in _endings(model.name) if len(ending) > len(model.short_name))
    return next((name for name in (model.short_name, *longer) if name not in others), model.short_name)
