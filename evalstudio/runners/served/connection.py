"""Requests to one server: several at once, tried again while that may help, and never sent elsewhere."""

import logging
import multiprocessing
import re
import socket
import sys
import threading
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar
from weakref import WeakSet

import httpx2

from evalstudio.core.flags import flag
from evalstudio.runners.runner import ModelError
from evalstudio.runners.server import Server

Asked = TypeVar("Asked")
Given = TypeVar("Given")

LONGEST_WAIT = 180.0
"""Seconds for which a run waits for a server that is down, busy or loading its model."""
FIRST_PAUSE = 0.25
SILENCE = 5.0
"""Seconds without any reply, after which a run checks that the server still listens."""
_REFUSING = 5.0
"""Seconds that a refusal may take. Windows tries for two before it reports one."""
_LONGEST_PAUSE = 5.0
_TRIES = 2
"""For a request on which the server itself fails: so often among others, and as often alone."""
_UNAVAILABLE = (408, 429, 502, 503, 504)
_REPLY_TIMEOUT = 1800.0
_LOOKUP_TIMEOUT = 30.0
_certificates = cache(httpx2.create_ssl_context)


class RequestFailed(ModelError):
    """One request got no answer. Others still may."""


class _ServerFailed(RequestFailed):
    """The server blames itself, and not the request."""


class Connection:
    """Use it in a `with` block. With `waits`, it outlasts a restart of the server."""

    def __init__(self, server: Server, *, waits: bool = False) -> None:
        if not (server.confirmed or server.is_local):
            raise ModelError(
                f"Nothing is sent to {server.host} until you confirm that address"
                f"{flag('--confirm-server; in Python, Server(address, confirmed=True)')}."
            )
        self.server = server
        self._waits = waits
        self._closed = threading.Event()
        self._announcing, self._is_down = threading.Lock(), False
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._listing_sockets = threading.Lock()
        login = b64encode(":".join(server.login).encode()).decode() if server.login else ""
        self._secrets = sorted(filter(None, [server.key, login, *(server.login or ())]), key=len)[::-1]
        authorization = f"Bearer {server.key}" if server.key else login and f"Basic {login}"
        self._client = httpx2.Client(
            headers={"Authorization": authorization} if authorization else {},
            # A proxy from the environment, or a redirect, would take texts to an unconfirmed address.
            trust_env=False,
            follow_redirects=False,
            verify=_certificates(),
            limits=httpx2.Limits(max_connections=None),
        )

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._client.close()

    def each(self, ask: Callable[[Asked], Given], questions: Sequence[Asked]) -> list[Given | RequestFailed]:
        """What `ask` gives for each question, or why it failed, with several asked at once."""

        def outcome(question: Asked) -> Given | RequestFailed:
            try:
                with understood():
                    return ask(question)
            except RequestFailed as error:
                return error

        # Unlike an executor's threads, these do not hold up the program's end after Ctrl+C.
        with ThreadPool(self.server.requests) as pool:
            replies = pool.imap(outcome, questions)
            outcomes = [self._watching(replies.next) for _ in questions]
            # Requests share the server's memory, so those that overfill it together may fit one at a time.
            return [
                self._watching(pool.apply_async(outcome, [question]).get)
                if isinstance(first, _ServerFailed)
                else first
                for question, first in zip(questions, outcomes, strict=True)
            ]

    def _watching(self, wait: Callable[[float], Given]) -> Given:
        """What `wait` gives. Meanwhile, requests to a server that has stopped listening are sent again.

        After Ctrl+C, llama.cpp neither answers the requests that it holds nor exits until they are closed.
        """
        while True:
            with suppress(multiprocessing.TimeoutError):
                return wait(SILENCE)
            with self._listing_sockets:
                held = [each for each in self._sockets if each.fileno() >= 0]
            if held and _is_refused(held[0]):
                for each in held:
                    with suppress(OSError):
                        socket.socket.shutdown(each, socket.SHUT_RDWR)
                        if sys.platform == "win32":
                            # There, only closing wakes a thread that waits to read.
                            each.close()

    def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            with self._listing_sockets:
                self._sockets.add(details["return_value"].get_extra_info("socket"))

    def ask(self, path: str, body: object = None, **query: str) -> Any:
        """The JSON that a GET gives, or a POST of `body`. A path with `/` first lies beside `/v1`."""
        address = self.server.address
        url = address.removesuffix("/v1") + path if path.startswith("/") else f"{address}/{path}"
        deadline, pause, tries = 0.0, FIRST_PAUSE, _TRIES if self._waits else 1
        while not self._closed.is_set():
            try:
                reply = self._client.request(
                    "GET" if body is None else "POST",
                    url,
                    json=body,
                    params=query,
                    timeout=httpx2.Timeout(_LOOKUP_TIMEOUT if body is None else _REPLY_TIMEOUT, connect=10),
                    extensions={"trace": self._note_socket},
                )
            except (httpx2.RequestError, UnicodeError) as error:
                if isinstance(error, httpx2.ReadTimeout) and body is not None:
                    raise RequestFailed(f"No reply came in {_REPLY_TIMEOUT / 60:g} minutes.") from None
                cause = self._without_secrets(re.sub(r"^\[\w+ -?\d+\]", "", str(error)))
                problem, least = f"does not answer ({cause or 'timed out'})", ""
            else:
                if reply.status_code not in _UNAVAILABLE:
                    self._announce("")
                    tries -= 1
                    if not (reply.is_server_error and tries):
                        return self._content(reply)
                problem, least = f"is not ready ({self._error(reply)})", reply.headers.get("retry-after", "")
            deadline = deadline or time.monotonic() + LONGEST_WAIT
            wait = max(pause, float(least) if least.isdecimal() else 0)
            if not self._waits or time.monotonic() + wait > deadline:
                remedy = "What was answered is kept, and can be resumed." if self._waits else "Is it running?"
                raise ModelError(f"The server at {self.server.host} {problem}. {remedy}")
            if wait >= 1:
                self._announce(problem)
            self._closed.wait(wait)
            pause = min(2 * pause, _LONGEST_PAUSE)
        raise ModelError("The run was stopped.")

    def _announce(self, problem: str) -> None:
        """Say once that the server has gone, and once that it is back."""
        with self._announcing:
            if self._is_down != bool(problem):
                self._is_down = bool(problem)
                news = f"Waiting for the server, which {problem}." if problem else "The server is back."
                logging.getLogger("evalstudio").warning(news)

    def _content(self, reply: httpx2.Response) -> Any:
        server = f"The server at {self.server.host}"
        if reply.status_code in (401, 403):
            if self._secrets:
                raise ModelError(f"{server} does not accept the key or password.")
            raise ModelError(f"{server} needs a key. Give it under Server…, or in EVALSTUDIO_API_KEY.")
        if 300 <= reply.status_code < 400:
            raise ModelError(f"{server} redirects elsewhere, which is not followed. Give the final address.")
        if not reply.is_success:
            raise (_ServerFailed if reply.is_server_error else RequestFailed)(
                f"The server said: {self._error(reply)}."
            )
        with understood():
            content = reply.json()
        if isinstance(content, dict) and content.get("error"):
            raise RequestFailed(f"The server said: {self._error(reply)}.")
        return content

    def _error(self, reply: httpx2.Response) -> str:
        """Servers give an error as a text, or as an object with a message, under `error` or not."""
        try:
            error = reply.json()
            error = error.get("error", error)
            message = error if isinstance(error, str) else str(error["message"])
        except (ValueError, AttributeError, KeyError, TypeError, RecursionError):
            message = f"{reply.status_code} {reply.reason_phrase}"
        return self._without_secrets(message)

    def _without_secrets(self, message: str) -> str:
        for secret in self._secrets:
            message = message.replace(secret, "…")
        return "".join(filter(str.isprintable, " ".join(message.split())))[:300].rstrip(".")


def _is_refused(held: socket.socket) -> bool:
    """Whether its other end refuses a new connection."""
    try:
        socket.create_connection(held.getpeername()[:2], _REFUSING).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


@contextmanager
def understood() -> Iterator[None]:
    """Around reading a reply, which may have any shape."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
        raise RequestFailed("The server's reply is not that of an OpenAI-compatible server.") from None
