"""Connecting to a model server. Only this dialog confirms an address, and no file keeps a key."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from evalstudio.core.errors import InputError
from evalstudio.gui.jobs import Worker
from evalstudio.gui.preferences import preference, remember
from evalstudio.gui.widgets import Dialog, Text, button
from evalstudio.gui.workers import model_work
from evalstudio.runners.server import Server

_connected: dict[str, Server] = {}
"""By address, with their keys, until the window closes."""


def known_server(address: str) -> Server | None:
    """It is `confirmed` only if this user has connected to it, and it needs no key that was forgotten."""
    with suppress(InputError):
        server = Server(address)
        known = preference("servers", dict[str, list[str]]())
        return _connected.get(server.address) or Server(
            server.address,
            confirmed=server.address in known and not preference(f"key for {server.address}", False),
            requests=max(1, preference("requests at once", server.requests)),
        )
    return None


def known_models(server: Server) -> list[str]:
    """As they were when the user last connected."""
    return preference("servers", dict[str, list[str]]()).get(server.address, [])


class ServerDialog(Dialog):
    """It hands `choose` the server that answered, or None for models on this machine."""

    def __init__(self, parent: QWidget, server: Server | None, choose: Callable[[Server | None], None]):
        hint = "llama.cpp, Ollama, vLLM or any other that is OpenAI-compatible."
        super().__init__(parent, "Use a model server", "Connect", hint)
        self._choose = choose
        self._earlier = server or known_server(preference("last server", ""))
        self._worker = Worker(self)
        self.address = QLineEdit(placeholderText="llama.cpp: localhost:8080    Ollama: localhost:11434")
        self.key = QLineEdit(placeholderText="If it needs one. It is never saved.")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.requests = QSpinBox(minimum=1, maximum=256, value=preference("requests at once", 4))
        self.warning = Text("", wrap=True)
        self.consent = QCheckBox("Texts may be sent there")
        self.add_field("Address", self.address)
        self.add_field("Key", self.key)
        self.add_field("Requests at once", self.requests)
        self.add_body(self.warning, self.consent)
        self.leave = button("Forget this server", self._forget, kind="flat")
        self.buttons.insertWidget(0, self.leave)
        self.leave.setVisible(server is not None)
        self.address.setText(self._earlier.address if self._earlier else "")
        self.key.setText(self._earlier.key if self._earlier else "")
        self.address.textChanged.connect(self._follow_address)
        self._follow_address()
        self.setMinimumWidth(560)

    def _follow_address(self) -> None:
        """A key and a tick belong to the address that they were given for."""
        server, earlier = known_server(self.address.text()), self._earlier
        is_earlier = bool(server and earlier and server.address == earlier.address)
        if earlier and not is_earlier and self.key.text() == earlier.key:
            self.key.clear()
        self.consent.setChecked(bool(server and server.confirmed))
        self.warning.say(f"{server.warning}." if server and not server.is_local else "")
        self.consent.setVisible(bool(self.warning.text()))
        self.adjustSize()

    def submit(self) -> bool:
        server = Server(self.address.text(), self.key.text(), True, self.requests.value())
        if not (server.is_local or self.consent.isChecked()):
            raise InputError("Tick the box if texts may go there. Until then, nothing is sent.")
        if not server.login and (known := _connected.get(server.address)):
            server = replace(server, login=known.login)
        self.ok.setEnabled(False)
        self.ok.setText("Connecting…")
        job = self._worker.submit(model_work.list_served, server)
        job.then(lambda names: self._keep(server, names), self._show_failure)
        return False

    def _show_failure(self, error: BaseException) -> None:
        self.ok.setEnabled(True)
        self.ok.setText("Connect")
        self.show_problem(error)

    def _keep(self, server: Server, names: list[str]) -> None:
        _connected[server.address] = server
        remember("servers", {**preference("servers", dict[str, list[str]]()), server.address: names})
        remember(f"key for {server.address}", bool(server.key or server.login))
        remember("last server", server.address)
        remember("requests at once", server.requests)
        self._choose(server)
        self.done(self.DialogCode.Accepted)

    def _forget(self) -> None:
        assert self._earlier is not None
        known = preference("servers", dict[str, list[str]]())
        known.pop(self._earlier.address, None)
        _connected.pop(self._earlier.address, None)
        remember("servers", known)
        remember("last server", "")
        self._choose(None)
        self.done(self.DialogCode.Accepted)
