"""The outside metrics of the open dataset, with ways to import more and to remove one."""

from evalstudio.core.tables import Table
from evalstudio.formats.files.options import METRIC
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import TableView, Text, button
from evalstudio.project.imports.outside_scores import remove_outside_metric
from evalstudio.store.outside_scores import outside_metric_table

_HINT = (
    "Scores that another program gave to the systems' answers: COMET's or MetricX's output, "
    "mt-metrics-eval's files, or any table. They then work like the other metrics."
)


class OutsideScoresDialog(WorkingDialog):
    def __init__(self, session: Session) -> None:
        super().__init__(session, f"Outside scores of {session.dataset_name}", "Import scores…", _HINT)
        self.cancel.setText("Close")
        self.accepted.connect(lambda: session.start_import(METRIC))
        self.table = TableView("Outside metrics")
        self.table.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self._none = Text("None have been imported yet.", "muted")
        self.remove = button("Remove the metric", self._remove, "delete-outline")
        self.buttons.insertWidget(0, self.remove)
        self.add_body(self.table, self._none, self.progress)
        self.setMinimumWidth(560)
        self._list()

    def _list(self) -> None:
        table = outside_metric_table(self.session.store, self.session.dataset_name)
        self._names = [str(row[0]) for row in table.rows]
        self.table.set_table(Table([column.capitalize() for column in table.columns], table.rows))
        self.table.select_row(0)
        for widget in (self.table, self.remove):
            widget.setVisible(bool(table.rows))
        self._none.setVisible(not table.rows)

    def _remove(self) -> None:
        if (place := self.table.current_row) is None:
            return
        self._chosen = name = self._names[place]
        self.work("Removing", self._removed, remove_outside_metric, self.session.dataset_name, name)

    def _removed(self, _: object) -> None:
        self.session.notify(f"Removed {self._chosen}. Undo brings it back.")
        self.reject()
