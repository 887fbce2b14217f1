"""Runs one program against its tests. This file's text is the script that starts inside the sandbox.

It reads a job from standard input and prints one JSON line for each test. The supervisor never runs the
program itself: a child does, with all tests in one namespace, as the reference harnesses do. When a test
hangs or takes the child down, a new child loads the program again and goes on with the next test.
"""

from __future__ import annotations

import json
import os
import random
import resource
import select
import signal
import sys
import time
import types
from contextlib import suppress

TYPE_CHECKING = False  # Importing typing would slow every sample down.
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_LONGEST_MESSAGE = 500
_MEGABYTE = 2**20


def _limit(job: dict[str, Any]) -> None:
    limits = {
        resource.RLIMIT_AS: job["memory"] * _MEGABYTE,
        resource.RLIMIT_FSIZE: job["output"] * _MEGABYTE,
        resource.RLIMIT_NOFILE: 256,
        resource.RLIMIT_CORE: 0,
    }
    if job["sandboxed"]:  # Elsewhere this would count all of the user's processes.
        limits[resource.RLIMIT_NPROC] = job["processes"]
    for kind, most in limits.items():
        # It fails where the limit is lower already, and for memory on macOS.
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, most))


def _attempt(code: str, name: str, namespace: dict[str, Any], memory: int) -> tuple[str, str]:
    try:
        exec(compile(code, name, "exec", dont_inherit=True), namespace)
    except MemoryError:
        return "crashed", f"It asked for more than {memory:,} MB of memory."
    except SystemExit as error:
        return "failed", f"It exited early, with {error.code!r}."[:_LONGEST_MESSAGE]
    except BaseException as error:
        return "failed", f"{type(error).__name__}: {error}".removesuffix(": ")[:_LONGEST_MESSAGE]
    return "passed", ""


def _run_steps(job: dict[str, Any], first: int, report: int, output: int) -> None:
    """Run every step but the tests before step `first`, and report each."""
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    _limit(job)
    random.seed(0)
    module = sys.modules["sample"] = types.ModuleType("sample")
    namespace, me, write, dumps = module.__dict__, os.getpid(), os.write, json.dumps
    for index, (kind, code) in enumerate(job["steps"]):
        if kind == "scope":
            namespace = dict(namespace)
        skipped = kind == "test" and index < first
        result = ("passed", "") if skipped else _attempt(code, f"<{kind}>", namespace, job["memory"])
        if os.getpid() != me:  # The program forked, and this is its copy.
            return
        write(report, dumps([job["token"], index, *result]).encode() + b"\n")


def _exit_message(status: int) -> str:
    code = os.waitstatus_to_exitcode(status)
    return f"It exited early, with {code}." if code >= 0 else f"It was ended by: {signal.strsignal(-code)}."


def _watch(job: dict[str, Any], first: int) -> Iterator[tuple[str, str]]:
    """The result of each step in a new child, until the child ends, crashes or times out."""
    (reports, report), (outputs, output) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        try:
            _run_steps(job, first, report, output)
        finally:
            os._exit(0)
    index, printed, unread, status = 0, 0, b"", None
    deadline = time.monotonic() + job["seconds"]
    try:
        while True:
            ready = select.select([reports, outputs], [], [], 0.02)[0]
            if reports in ready:
                *lines, unread = (unread[-65536:] + os.read(reports, 65536)).split(b"\n")
                for line in lines:
                    if line.startswith(json.dumps([job["token"], index])[:-1].encode() + b","):
                        yield tuple(json.loads(line)[2:])
                        index, deadline = index + 1, time.monotonic() + job["seconds"]
            elif status is not None:
                yield "crashed", _exit_message(status)
                return
            if outputs in ready:
                printed += len(os.read(outputs, _MEGABYTE))
            if printed > job["output"] * _MEGABYTE:
                yield "crashed", f"It printed more than {job['output']:,} MB."
                return
            if time.monotonic() > deadline:
                yield "timed out", f"It took more than {job['seconds']:g} s."
                return
            if status is None and (ended := os.waitpid(child, os.WNOHANG))[0]:
                status = ended[1]
    finally:
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        if status is None:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        for descriptor in (reports, report, outputs, output):
            os.close(descriptor)


def _supervise(job: dict[str, Any]) -> None:
    steps = job["steps"]
    waiting = [index for index, (kind, _) in enumerate(steps) if kind == "test"]
    while waiting:
        results: Any = _watch(job, waiting[0])
        for index, (result, message) in enumerate(results):
            if index == waiting[0]:
                decided = [waiting[0]]
            elif result != "passed":
                # The program or the set-up failed, and every test that is left needs them.
                decided = waiting[:]
            else:
                continue
            for _ in decided:
                print(json.dumps([result, message]), flush=True)
            del waiting[: len(decided)]
            if not waiting:
                break
        results.close()


def main() -> None:
    job = json.load(sys.stdin)
    if job["user"]:
        # The kernel does not limit root's processes.
        os.setgroups([])
        os.setgid(job["user"])
        os.setuid(job["user"])
    sys.path[:] = [*filter(None, sys.path), *job["packages"]]
    _supervise(job)


if __name__ == "__main__":
    main()
