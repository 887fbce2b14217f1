import gc
import os
import random
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "PYTEST_XDIST_WORKER" in os.environ:
    # The other cores are busy with other tests, and threads that spin for them slow everything.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

if sys.platform == "win32":
    # Without a screen Qt finds no fonts there, and every word has no width.
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
    # The tests' own files must be the same on every system. The product names its encodings itself.
    read, write = Path.read_text, Path.write_text
    Path.read_text = lambda path, encoding="utf-8", **more: read(path, encoding, **more)
    Path.write_text = lambda path, text, encoding="utf-8", errors=None, newline="": write(
        path, text, encoding, errors, newline
    )

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

_CHANCE = random.Random()
if hasattr(os, "register_at_fork"):
    # A forked writer must repeat neither its parent's ids nor an earlier child's.
    os.register_at_fork(after_in_parent=_CHANCE.random, after_in_child=lambda: _CHANCE.seed(_CHANCE.random()))


@pytest.fixture(scope="session", autouse=True)
def repeatable_ids():
    """A project's random ids and its secret decide the order of pages, sides, checks and trials."""
    seeded = SimpleNamespace(randbelow=_CHANCE.randrange, token_hex=lambda n: _CHANCE.randbytes(n).hex())
    with pytest.MonkeyPatch.context() as patch:
        for module in ("ids", "copies", "versions"):
            patch.setattr(f"evalstudio.store.{module}.secrets", seeded)
        yield


@pytest.fixture(autouse=True)
def own_seed(request):
    """A test gets the same ids in every run, whichever tests come before it."""
    _CHANCE.seed(request.node.nodeid)


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef, request):
    """So does a fixture that several tests share."""
    if fixturedef.scope != "function":
        _CHANCE.seed(f"{request.node.nodeid} {fixturedef.argname}")


@pytest.fixture(scope="session")
def data():
    """The folder of reference data, which lies beside the checkout."""
    if not DATA.is_dir():
        pytest.skip("the reference data is not at ../shared/data")
    return DATA


@pytest.fixture(scope="module", autouse=True)
def frozen_imports():
    """Spare the collector the million objects of torch, Qt and pytest. Each change of model sets it off."""
    gc.set_threshold(50_000)  # As the window and the command line do.
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def unsynced_commits(request, monkeypatch):
    """A commit waits for the disk in case the power fails. Only the store's own tests wait with it."""
    from evalstudio.store.file import ProjectFile

    def prepare_without_waiting(file):
        prepare(file)
        file.sql.execute("PRAGMA synchronous = OFF")

    prepare = ProjectFile._prepare
    if not request.path.is_relative_to(Path(__file__).parent / "store"):
        monkeypatch.setattr(ProjectFile, "_prepare", prepare_without_waiting)


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """One folder for them all, since `mktemp` lists every folder that it has made."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def own_home(homes, monkeypatch):
    """Keep the user's name, recent files, logs and backups out of the real home folder."""
    monkeypatch.setenv("EVALSTUDIO_HOME", tempfile.mkdtemp(dir=homes))


@pytest.fixture(autouse=True)
def own_metrics(monkeypatch):
    """A metric that one test or example registers must not be scored in the next."""
    monkeypatch.setattr("evalstudio.metrics.goodness._registered", {})


@pytest.fixture(autouse=True)
def named_options(monkeypatch):
    """A window that one test opens must not take the options out of the next test's messages."""
    monkeypatch.setattr("evalstudio.core.flags._in_window", False)


@pytest.fixture
def cli():
    """Run a command as a user would. Any exit code but the expected one fails the test."""
    from click.testing import CliRunner

    from evalstudio.cli import evalstudio

    def run(*arguments, code=0):
        result = CliRunner().invoke(evalstudio, [str(each) for each in arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def script(monkeypatch):
    """Decides what the models `script/chat` and `script/completion` reply, in this process."""
    from tests.runners.scripted import install_script

    return install_script(monkeypatch)
