"""Harmless samples that misbehave, each against a folder or a server that the test itself made."""

import shutil
import socket
import sys
import time
from pathlib import Path

import pytest

from evalstudio.annotations.trials import Result
from evalstudio.core.items import Item
from evalstudio.formats.code.python_tests import split_tests
from evalstudio.runners import sandbox
from evalstudio.runners.sandbox import Limits, NoSandbox, Sandbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
PASSED, FAILED, TIMED_OUT, CRASHED = Result


@pytest.fixture(scope="module")
def box():
    return Sandbox(Limits(seconds=10, memory=256, output=1))


def run(box, program, tests="assert f(1) == 1\nassert f(2) == 2\nassert f(3) == 3", entry_point=""):
    return box.run(Item("", parts=tuple(split_tests(tests, entry_point))), program)


def on_two(*lines):
    """A program that is right for 1 and 3, and does something else for 2."""
    return (
        "import os, sys, time\ndef f(n):\n if n == 2:\n"
        + "".join(f"  {line}\n" for line in lines)
        + " return n"
    )


def leftovers():
    """The processes that a sample marked as its own."""
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if b"31415926" in command.read_bytes():
                found.append(command)
        except OSError:
            continue
    return found


@pytest.mark.parametrize(
    ("lines", "result", "message"),
    [
        (["return 5"], FAILED, "AssertionError"),
        (["1 / 0"], FAILED, "ZeroDivisionError: division by zero"),
        (["sys.exit(0)"], FAILED, "exited early"),
        (["os._exit(0)"], CRASHED, "exited early"),
        (["input()"], FAILED, "EOFError"),
        (["os.kill(os.getpid(), 11)"], CRASHED, "Segmentation fault"),
        (["hoard = []", "while True: hoard.append(bytes(range(256)) * 40000)"], CRASHED, "256 MB of memory"),
        (["while True: print('x' * 1000)"], CRASHED, "printed more than 1 MB"),
        (["while True: open('big', 'ab').write(b'x' * 100000)"], FAILED, "File too large"),
        (["for i in range(99): open(str(i), 'wb').write(b'x' * 999999)"], FAILED, "No space left"),
        (["for _ in range(40): os.fork() or time.sleep(60)"], FAILED, "BlockingIOError"),
        (["raise ValueError('\\ud800\\0' + 'x' * 9999)"], FAILED, "ValueError: ?xxx"),
    ],
)
def test_one_bad_test_is_reported_and_does_not_hide_the_others(box, lines, result, message):
    trials = run(box, on_two(*lines))
    assert [trial.result for trial in trials] == [PASSED, result, PASSED]
    assert message in trials[1].message
    assert len(trials[1].message) <= 500


def test_an_endless_loop_times_out_even_if_it_ignores_signals():
    program = on_two(
        "import signal", "for s in (2, 14, 15): signal.signal(s, signal.SIG_IGN)", "while True: 0"
    )
    quick = Sandbox(Limits(seconds=1))
    assert [trial.result for trial in run(quick, program)] == [PASSED, TIMED_OUT, PASSED]
    assert [trial.result for trial in run(quick, "while True: 0")] == [TIMED_OUT] * 3


@pytest.mark.parametrize("program", ["def f(:", "def f(n): return n\nimport sys\nsys.exit(0)"])
def test_a_program_that_does_not_load_fails_every_test(box, program):
    assert [trial.result for trial in run(box, program)] == [FAILED] * 3


def test_the_user_s_files_can_be_neither_seen_nor_written(box, tmp_path, monkeypatch):
    monkeypatch.setenv("OUR_SECRET", "x")
    tmp_path.chmod(0o777)
    (tmp_path / "mine.txt").write_text("mine")
    tests = f"""
assert open({str(tmp_path / "mine.txt")!r})
assert open({str(tmp_path / "new.txt")!r}, 'w')
assert open({__file__!r})
assert open('/new.txt', 'w')
assert os.environ['OUR_SECRET']
assert open('scratch.txt', 'w').write('fine')
"""
    assert [trial.result for trial in run(box, "import os", tests)] == [*[FAILED] * 5, PASSED]
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_a_server_on_loopback_cannot_be_reached_except_without_the_sandbox(box):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        tests = f"assert socket.create_connection({server.getsockname()!r}, 2)"
        assert "ConnectionRefusedError" in run(box, "import socket", tests)[0].message
        with pytest.raises(BlockingIOError):
            server.accept()
        assert run(Sandbox(Limits(sandboxed=False)), "import socket", tests)[0].result is PASSED
        server.accept()[0].close()


def test_a_process_that_detaches_itself_is_not_left_behind(box):
    program = "import subprocess\nchild = subprocess.Popen(['sleep', '60.31415926'], start_new_session=True)"
    assert run(box, program, "assert child.poll() is None")[0].result is PASSED
    deadline = time.monotonic() + 10
    while leftovers() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert leftovers() == []


def test_a_sample_that_ends_its_supervisor_crashes(box):
    trials = run(box, on_two("os.kill(os.getppid(), 9)", "time.sleep(5)"))
    assert [trial.result for trial in trials][1:] == [CRASHED, CRASHED]


def test_tests_share_state_and_check_s_names_stay_out_of_the_program(box):
    program = "import numpy\nlimit = 2\nseen = []\ndef f():\n seen.append(1)\n return len(seen) * limit"
    tests = "def check(candidate):\n limit = 9\n assert candidate() == 2\n assert candidate() == 4"
    assert [trial.result for trial in run(box, program, tests, "f")] == [PASSED, PASSED]


def test_without_a_sandbox_nothing_runs(monkeypatch):
    broken = shutil.which("false")
    for found, message in ((None, "needs bubblewrap"), (broken, "did not start")):
        monkeypatch.setattr(sandbox.shutil, "which", lambda name, found=found: found)
        with pytest.raises(NoSandbox, match=f"{message}.*--no-sandbox"):
            Sandbox(Limits())
