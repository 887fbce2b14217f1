"""Finding models on this machine, and fetching one when asked. Needs no torch."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.progress import Progress, silent
from evalstudio.runners.runner import ModelError, NotDownloaded

_WEIGHTS = ("model.safetensors", "pytorch_model.bin", "adapter_model.safetensors", "adapter_model.bin")
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What reading a JSON file of another shape raises."""
_ADAPTER = "adapter_config.json"
_DESCRIPTIONS = (".json", ".txt", ".model", ".jinja", ".spm", ".codes", ".tokenizer")
"""How the files end that hold a model's settings, vocabulary and chat template."""
# Unlike the methods of `Path`, these raise nothing for a name that is too long, or an unknown `~user`.
_is_folder = os.path.isdir


def _expanded(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111


def locate(name: str, *, download: bool = False, progress: Progress = silent) -> Path:
    """The folder of a model, given as a folder or as `owner/name`, with `@revision` if need be."""
    folder = _expanded(name)
    if name and _is_folder(folder):
        if (folder / _ADAPTER).is_file():
            base_of(folder, download=download, progress=progress)
        elif not _is_complete(folder):
            remedy = "Choose the folder that save_pretrained wrote, with config.json and the weights."
            raise InputError("This folder does not hold a whole transformers model", folder, remedy=remedy)
        return folder.resolve()
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.utils import validate_repo_id

    repository, _, revision = name.partition("@")
    try:
        validate_repo_id(repository)
    except ValueError as error:
        remedy = "Give a model's folder, or its name on the Hugging Face Hub, such as openai-community/gpt2."
        raise InputError(f"There is no folder {name!r}", remedy=remedy) from error
    config = try_to_load_from_cache(repository, "config.json", revision=revision or None)
    if isinstance(config, str) and _is_complete(Path(config).parent):
        return Path(config).parent
    if not download:
        raise NotDownloaded(
            f"{name} is not on this machine. Give its folder, or download it{flag('--download')}."
        )
    return _download(repository, revision or None, progress)


def base_of(folder: Path, *, download: bool = False, progress: Progress = silent) -> Path:
    """The folder of the model that a LoRA adapter was trained from. Any other model is its own base."""
    file = folder / _ADAPTER
    if not file.is_file():
        return folder
    try:
        config = json.loads(file.read_bytes())
        kind, name, revision = config["peft_type"], config["base_model_name_or_path"], config.get("revision")
    except json.JSONDecodeError as error:
        raise InputError(error.msg, file, error.lineno, "Write it as JSON, with / in paths.") from None
    except _UNREADABLE:
        raise InputError("This does not describe an adapter", file, remedy="Save it again.") from None
    weights = _weight_files(folder)
    if kind != "LORA" or not weights:
        raise InputError("This folder does not hold a whole LoRA adapter", folder)
    if not weights[0].name.startswith("adapter"):
        remedy = "The model may have the adapter in it already. Move one of them to another folder."
        raise InputError("This folder holds both a model and an adapter", folder, remedy=remedy)
    remedy = "Put its folder, or its name on the Hugging Face Hub, under base_model_name_or_path."
    missing = InputError(f"The adapter's base model {name!r} is not there", file, remedy=remedy)
    if not name or not isinstance(name, str):
        raise missing
    # A relative path started from where the training ran, which is usually above the adapter.
    for place in (*folder.resolve().parents, Path()):
        if _is_complete(base := place / _expanded(name)) and not (base / _ADAPTER).exists():
            return base.resolve()
    if _is_folder(_expanded(name)):
        raise missing
    try:
        return locate(f"{name}@{revision}" if revision else name, download=download, progress=progress)
    except InputError:
        raise missing from None


def cached_models() -> dict[str, str]:
    """The models in the local cache, each with the architecture that it declares."""
    from huggingface_hub.constants import HF_HUB_CACHE

    architectures = {}
    for main in sorted(Path(HF_HUB_CACHE).glob("models--*/refs/main")):
        repository = main.parents[1]
        try:
            folder = repository / "snapshots" / main.read_text().strip()
            if _is_complete(folder):
                declared = json.loads((folder / "config.json").read_bytes()).get("architectures") or [""]
                architectures[repository.name.removeprefix("models--").replace("--", "/")] = str(declared[0])
        except _UNREADABLE:
            continue
    return architectures


def revision_of(folder: Path) -> str:
    """The commit of a cached model, or a digest of a folder's weights, settings, vocabulary and template."""
    if folder.parent.name == "snapshots" and folder.parents[1].name.startswith("models--"):
        return folder.name
    stamps = [(path, path.stat()) for path in model_files(folder)]
    return _digest(tuple((path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stamps))


def trained_steps(folder: Path) -> int | None:
    """What transformers' Trainer recorded beside a checkpoint."""
    try:
        step = json.loads((folder / "trainer_state.json").read_bytes())["global_step"]
    except _UNREADABLE:
        return None
    return step if type(step) is int else None


@cache
def _digest(files: tuple[tuple[Path, int, int, int], ...]) -> str:
    """Each file comes with its size and times, so that gigabytes are read again only after a change."""
    digest = hashlib.sha256()
    for path, *_ in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256-{digest.hexdigest()[:16]}"


def model_files(folder: Path) -> list[Path]:
    """Every file that loading the model may read."""
    # A file manager leaves hidden files of its own beside a model that was copied.
    described = [p for p in folder.iterdir() if p.name.endswith(_DESCRIPTIONS) and not p.name.startswith(".")]
    return sorted([*filter(Path.is_file, described), *_weight_files(folder)])


def _weight_files(folder: Path) -> list[Path]:
    for name in _WEIGHTS:
        with suppress(*_UNREADABLE):
            if (folder / name).is_file():
                return [folder / name]
            shards = json.loads((folder / f"{name}.index.json").read_bytes())["weight_map"].values()
            return [folder / shard for shard in set(shards)]
    return []


def _is_complete(folder: Path) -> bool:
    weights = _weight_files(folder)
    return bool(weights) and all(map(os.path.isfile, [folder / "config.json", *weights]))


def _files_to_download(names: Iterable[str]) -> list[str]:
    """A repository's settings and vocabulary, then one set of weights: never its code or other formats."""
    top = [name for name in names if "/" not in name]
    weights = [name for name in top if name.startswith("model") and name.endswith(".safetensors")] or [
        name for name in top if name.startswith("pytorch_model") and name.endswith(".bin")
    ]
    # Weights come last, so that a download that is cut short is never taken for a whole model.
    return [name for name in top if name.endswith(_DESCRIPTIONS)] + weights if weights else []


def _download(repository: str, revision: str | None, progress: Progress) -> Path:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.utils import tqdm

    class Meter(tqdm):  # type: ignore[misc]
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(int(self.n) >> 20, int(self.total or 0) >> 20, f"Downloading {repository} (MB)")

    progress(0, 0, f"Downloading {repository}")
    try:
        listed = HfApi().model_info(repository, revision=revision).siblings or []
        paths = [
            hf_hub_download(repository, name, revision=revision, tqdm_class=Meter)
            for name in _files_to_download(file.rfilename for file in listed)
        ]
    # The hub's client lets through the errors of whichever transport it uses.
    except Exception as error:
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__).rstrip(".")
        raise ModelError(
            f"{repository} could not be downloaded: {cause}. Check its name and your connection, "
            "or copy its folder to this machine."
        ) from error
    if not paths or not _is_complete(Path(paths[0]).parent):
        raise ModelError(f"{repository} has no transformers weights in safetensors or PyTorch form.")
    return Path(paths[0]).parent
