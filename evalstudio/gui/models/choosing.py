"""Choosing a model."""

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from evalstudio.core.errors import InputError
from evalstudio.gui.files import choose_folder
from evalstudio.gui.models.installing import InstallDialog
from evalstudio.gui.models.servers import ServerDialog, known_models, known_server
from evalstudio.gui.preferences import preference, remember
from evalstudio.gui.widgets import Dialog, Text, button, column, row
from evalstudio.runners.installing import can_install, how_to_install
from evalstudio.runners.registry import available_models, runner_of
from evalstudio.runners.runner import Ability, Model, ModelError, NotDownloaded
from evalstudio.runners.served.runner import ServedRunner
from evalstudio.runners.server import Server


class ModelField(QWidget):
    """A row of a dialog's form. While the model is not on this machine, the dialog's button says Download.

    It offers the `suggested` models, and the others with this ability that are ready to run; or a server's.
    """

    def __init__(
        self,
        dialog: Dialog,
        purpose: str,
        ability: type[Ability],
        suggested: Mapping[str, str],
        title: str = "Model",
    ) -> None:
        super().__init__()
        self._ok, self._dialog, self._is_absent = dialog.ok, dialog, False
        self._verb: str = next((field._verb for field in dialog.findChildren(ModelField)), dialog.ok.text())
        self._preference = f"model for {purpose}"
        self._suggested = suggested
        self.server: Server | None = None
        self.name = QComboBox(editable=True)
        self.name.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.name.setAccessibleName(title)
        self.name.setMinimumWidth(310)
        ready = available_models(ability)
        offered = [*(name for name in suggested if name in ready), *ready, *suggested]
        self._offered = list(dict.fromkeys(offered))
        self.state = Text("", "muted", wrap=True, selectable=True)
        self.browse = button("Folder…", self._browse, "folder-open-outline")
        self.serve = button("Server…", self._ask_for_server, "server-network-outline")
        self.local = button("No server", lambda: self._choose_server(None))
        self.local.setToolTip("Run a model from a folder or from the Hugging Face Hub")
        self.install = button("Install…", self._install, "download-outline")
        buttons = row(self.name, self.install, self.browse, self.local, self.serve, grow=self.name)
        self._state_row = row(self.state, grow=self.state)
        self.setLayout(column(buttons, self._state_row, spacing=4))
        self.setFocusProxy(self.name)
        self._can_serve = ability in ServedRunner.abilities
        self.serve.setVisible(self._can_serve)
        last = known_server(preference(f"server of {self._preference}", ""))
        self.use_server(last if last and known_models(last) else None)
        self.name.currentTextChanged.connect(self._describe)
        dialog.add_field(title, self)
        self._describe()

    def use_server(self, server: Server | None) -> None:
        """Offer this server's models, or with None this machine's. Nothing is sent."""
        self.server = server if self._can_serve else None
        names = known_models(self.server) if self.server else self._offered
        last = preference(self._preference, "")
        was_here = preference(f"server of {self._preference}", "") == (server.address if server else "")
        with QSignalBlocker(self.name):
            self.name.clear()
            self.name.addItems(names)
            if last and was_here and (last in names or not self.server):
                self.name.setCurrentText(last)
        self.browse.setVisible(not self.server)
        self.local.setVisible(bool(self.server))

    def _install(self) -> None:
        dialog = InstallDialog(self)
        dialog.accepted.connect(self._describe)
        dialog.open()

    def _ask_for_server(self) -> None:
        ServerDialog(self, self.server, self._choose_server).open()

    def _choose_server(self, server: Server | None) -> None:
        name = self.name.currentText()
        self.use_server(server)
        if server and name in known_models(server):
            self.name.setCurrentText(name)
        self._describe()

    def _settle_server(self) -> None:
        """An address may come from someone else's project, so this user must have connected to it."""
        if self.server and not self.server.confirmed:
            raise InputError(f"Connect to {self.server.host} first, with Server….")
        remember(f"server of {self._preference}", self.server.address if self.server else "")

    def model(self, precision: str = "float32") -> Model:
        self._settle_server()
        model = Model(self.name.currentText().strip(), precision=precision, server=self.server)
        if not model.name:
            raise InputError("Choose a model first.")
        try:
            runner_of(model).fetch()
        except NotDownloaded:
            model = replace(model, download=True)
        remember(self._preference, model.name)
        return model

    def showEvent(self, event: QShowEvent) -> None:
        self._make_room()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._make_room()

    def _make_room(self) -> None:
        """A dialog grows only for a least height, and a wrapped label has none of its own."""
        if self.isVisible():
            self.state.setMinimumHeight(0)
            self.state.setMinimumHeight(self.state.heightForWidth(self.state.width()))

    def _describe(self) -> None:
        name, self._is_absent = self.name.currentText().strip(), False
        try:
            state = runner_of(Model(name, server=self.server)).fetch()
        except NotDownloaded:
            self._is_absent = True
            state = "Not on this machine: it will be downloaded from the Hugging Face Hub."
        except InputError as error:
            state = f"{error.cause}." if name else "Type a name on the Hugging Face Hub, or choose a folder."
        except ModelError as error:
            state = str(error)
        if self.server and not self.server.confirmed:
            state = f"Served at {self.server.host}. Nothing is sent until you connect, with Server…."
        if installs := can_install() and not self.server and state == how_to_install():
            state = "First press Install, which adds the libraries that run models."
        self.install.setVisible(installs)
        self.state.setText(f"{self._suggested.get(name, '')} {state}".strip())
        self._make_room()
        self.name_button()

    def name_button(self) -> None:
        """Say Download or Send if any of the dialog's fields that are in use needs it."""
        fields = [
            field for field in self._dialog.findChildren(ModelField) if self._dialog.form.isRowVisible(field)
        ]
        verb = self._verb
        if any(field._is_absent for field in fields):
            verb = f"Download and {verb.lower()}"
        elif any(field.server and not field.server.is_local for field in fields):
            verb = f"Send and {verb.lower()}"
        self._ok.setText(verb)
        self._ok.setAccessibleName(verb)

    def _browse(self) -> None:
        if folder := choose_folder(self, "Choose a model's folder"):
            self.name.setCurrentText(str(folder))
