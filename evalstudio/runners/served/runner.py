"""A server's models as a runner. The HTTP library is imported only when the server is asked."""

import os
import shlex
import subprocess
from pathlib import Path, PureWindowsPath
from typing import NoReturn

from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.progress import Progress, silent
from evalstudio.runners.runner import A, Ability, Model, ModelError, Runner, TextGenerator, TokenScorer
from evalstudio.runners.server import Server

_loaded: dict[tuple[Model, type[Ability]], Ability] = {}


def served_models(server: Server) -> list[str]:
    from evalstudio.runners.served.connection import Connection
    from evalstudio.runners.served.dialects import discover

    with Connection(server) as connection:
        return discover(connection)[1]


class ServedRunner(Runner):
    abilities = (TextGenerator, TokenScorer)

    @classmethod
    def accepts(cls, model: Model) -> bool:
        return model.server is not None

    def fetch(self, progress: Progress = silent) -> str:
        assert self.model.server is not None
        server = self.model.server
        return f"Served on this machine, at {server.host}." if server.is_local else f"{server.warning}."

    def refresh(self) -> None:
        for ability in self.abilities:
            _loaded.pop((self.model, ability), None)

    def needs_target_language(self) -> bool:
        return True

    def _load(self, ability: type[Ability]) -> Ability:
        from evalstudio.runners.served.abilities import ServedGenerator, ServedScorer
        from evalstudio.runners.served.connection import Connection
        from evalstudio.runners.served.dialects import discover

        server, wanted = self.model.server, self.model.name
        assert server is not None
        if (self.model, ability) not in _loaded:
            with Connection(server) as connection:
                dialect, names = discover(connection)
            # Ollama adds a tag, and llama.cpp names a model by its file, with or without the folder.
            alike = [name for name in names if PureWindowsPath(name).name == PureWindowsPath(wanted).name]
            spellings = [wanted, f"{wanted}:latest", *(alike if len(alike) == 1 and is_gguf(wanted) else ())]
            if not (name := next((name for name in spellings if name in names), "")):
                raise InputError(f"The server has no model {wanted!r}", remedy=f"It has {', '.join(names)}.")
            build = ServedGenerator if ability is TextGenerator else ServedScorer
            _loaded[self.model, ability] = build(server, dialect(name))
        return _loaded[self.model, ability]


def is_gguf(name: str) -> bool:
    return name.lower().endswith(".gguf")


class GgufRunner(Runner):
    """It runs nothing, and says how the file can be served."""

    abilities = ()

    @classmethod
    def accepts(cls, model: Model) -> bool:
        return _gguf_file(model.name) is not None

    def fetch(self, progress: Progress = silent) -> NoReturn:
        file = _gguf_file(self.model.name)
        assert file is not None
        if not os.path.isfile(file):  # noqa: PTH113 - it never raises
            raise InputError("There is no such file", file)
        words = ["llama-server", "-m", str(file.absolute()), "--port", "8080"]
        command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
        raise ModelError(
            f"A GGUF file runs in llama.cpp. Start that with:\n{command}\n"
            f"Then give http://localhost:8080 under Server…{flag('--server')}."
        )

    def load(self, ability: type[A], progress: Progress = silent) -> NoReturn:
        self.fetch()

    def _load(self, ability: type[Ability]) -> NoReturn:
        self.fetch()


def _gguf_file(name: str) -> Path | None:
    """The file that a name stands for: itself, or the first in a folder that holds no other model."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - it never raises
    try:
        if not (name and path.is_dir()):
            return path if is_gguf(name) and (path.exists() or name.count("/") != 1) else None
        files = [file for file in path.iterdir() if is_gguf(file.name) and "mmproj" not in file.name]
        others = any(path.glob("*.safetensors")) or any(path.glob("*.bin"))
        return None if others else min(files, default=None)
    except (OSError, ValueError):
        return None
