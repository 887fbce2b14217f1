"""Running generated programs under bubblewrap: no network, none of the user's files, and limits."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from evalstudio.annotations.code.problems import SCOPE, SETUP, TEST
from evalstudio.annotations.trials import Result, Trial
from evalstudio.core.errors import EvalStudioError, InputError
from evalstudio.core.flags import outside_window
from evalstudio.core.items import Item, Part

_SYSTEM = ("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share/zoneinfo", "/bin", "/lib", "/lib64")
_LOADER = ("/etc/ld.so.cache", "/etc/alternatives")
_SCRATCH_BYTES = 64 * 2**20
_ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}


class NoSandbox(EvalStudioError):
    """No code was run, because it could not be contained."""


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 3.0
    """For loading the program, and for each test."""
    memory: int = 1024
    """Megabytes of address space for each process."""
    processes: int = 16
    """Processes and threads together."""
    output: int = 16
    """Megabytes printed, and in any one file."""
    sandboxed: bool = True

    def __post_init__(self) -> None:
        if not 0 < self.seconds <= 3600 or self.memory < 64:
            raise InputError("Allow each test between 0 and 3,600 seconds, and at least 64 MB of memory")


class Sandbox:
    """Making one proves that programs can be run and contained here, or raises `NoSandbox`."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        if sys.platform == "win32":
            raise NoSandbox("Programs cannot be run on Windows. Import results obtained elsewhere.")
        bubblewrap = shutil.which("bwrap")
        if limits.sandboxed and not bubblewrap:
            raise NoSandbox(
                "No code was run: the sandbox needs bubblewrap, on Linux. Install the package bubblewrap. "
                + _instead()
            )
        python, libraries, self._packages = _python()
        # Root needs no user namespace, and gives up its rights inside instead.
        self._root = limits.sandboxed and os.getuid() == 0
        wrapper = []
        if limits.sandboxed and bubblewrap:
            wrapper = _bubblewrap_command(bubblewrap, self._root, [python, *libraries, *self._packages])
        script = Path(__file__).with_name("sandbox_supervisor.py").read_text(encoding="utf-8")
        self._command = [*wrapper, python, "-S", "-s", "-c", script]
        self._running: set[subprocess.Popen[bytes]] = set()
        probe = Item("", parts=(Part(TEST, "import sys; assert 0, '%d.%d' % sys.version_info[:2]"),))
        message = self._run(probe, "", 0, Limits(30, sandboxed=limits.sandboxed))[0].message
        if not message.startswith("AssertionError: "):
            raise NoSandbox(f"No code was run: the sandbox did not start. {message} {_instead()}")
        self.signature = (
            f"python:{message.split()[-1]}|timeout:{limits.seconds:g}|memory:{limits.memory}"
            f"|sandbox:{'yes' if limits.sandboxed else 'no'}"
        )

    def run(self, item: Item, program: str, sample: int = 0) -> list[Trial]:
        """One trial for each of the problem's tests. Several threads may call this at once."""
        return self._run(item, program, sample, self.limits)

    def stop(self) -> None:
        """End whatever is running."""
        for process in list(self._running):
            _kill(process)

    def _run(self, item: Item, program: str, sample: int, limits: Limits) -> list[Trial]:
        steps = [
            ("program", program),
            *((p.kind, p.text) for p in item.parts if p.kind in (SETUP, SCOPE, TEST)),
        ]
        tests = len(item.parts_of(TEST))
        # Processes are counted by user, so each sample gets a number that no account has.
        user = 61184 + secrets.randbelow(4336) if self._root else 0
        job = asdict(limits) | {"steps": steps, "packages": self._packages, "user": user}
        job["token"] = secrets.token_hex(8)
        timeout = 30 + limits.seconds * (len(steps) + tests * (len(steps) - tests))
        lines, stderr = self._run_supervisor(json.dumps(job).encode(), timeout)
        trials: list[Trial] = []
        for line in lines[:tests]:
            with suppress(ValueError, TypeError, AttributeError):
                result, message = json.loads(line)
                text = message.encode(errors="replace").decode().replace("\0", "")
                trials.append(Trial(sample, len(trials), Result(result), text))
        lost = stderr or "It stopped the process that watches the tests."
        return trials + [Trial(sample, test, Result.CRASHED, lost) for test in range(len(trials), tests)]

    def _run_supervisor(self, job: bytes, timeout: float) -> tuple[list[bytes], str]:
        # Files, unlike pipes, fall under the limit on output, and no stray child can keep us waiting.
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            tempfile.TemporaryFile() as results,
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=results,
                stderr=errors,
                cwd=scratch,
                env=_ENVIRONMENT | {"HOME": scratch, "TMPDIR": scratch},
                start_new_session=True,
            ) as process,
        ):
            self._running.add(process)
            try:
                process.communicate(job, timeout)
            except subprocess.TimeoutExpired:
                pass
            finally:
                _kill(process)
                self._running.discard(process)
            results.seek(0)
            errors.seek(0)
            return results.read().splitlines(), errors.read(500).decode(errors="replace").strip()


def _kill(process: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32" and process.poll() is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)


def _python() -> tuple[str, list[str], list[str]]:
    """The interpreter for samples, its own folders, and the folders of the packages that they may import."""
    if getattr(sys, "frozen", False):
        if not (python := shutil.which("python3", path=_ENVIRONMENT["PATH"])):
            raise NoSandbox("No code was run: running programs needs the system's python3. Install it.")
        return os.path.realpath(python), [], []
    libraries = [str(Path(sys.base_prefix, name)) for name in ("lib", "lib64")]
    return os.path.realpath(sys.executable), libraries, [sysconfig.get_path("purelib")]


@cache
def _help_text(bubblewrap: str) -> str:
    return subprocess.run([bubblewrap, "--help"], capture_output=True, text=True, check=False).stdout


def _bubblewrap_command(bubblewrap: str, root: bool, python: list[str]) -> list[str]:
    command = [bubblewrap, "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
    if root:
        command += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        command += [
            "--unshare-user",
            *(["--disable-userns"] if "--disable-userns" in _help_text(bubblewrap) else []),
        ]
    command += ["--proc", "/proc", "--dev", "/dev"]
    size = ["--size", str(_SCRATCH_BYTES)] if "--size" in _help_text(bubblewrap) else []
    for scratch in ("/tmp", "/dev/shm"):
        command += ["--perms", "1777", *size, "--tmpfs", scratch]
    for path in dict.fromkeys((*_SYSTEM, *_LOADER, *python)):
        if Path(path).exists():
            command += [word for parent in Path(path).parents[-2::-1] for word in ("--dir", str(parent))]
            command += ["--ro-bind", path, path]
    command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"]
    return [*command, "--setenv", "HOME", "/tmp", "--setenv", "TMPDIR", "/tmp"]


def _instead() -> str:
    unprotected = outside_window(" To run trusted code unprotected, pass --no-sandbox.")
    return f"Or import results obtained elsewhere.{unprotected}"
