"""The People tab: ratings beside the models' scores."""

from functools import partial

from evalstudio.core.figures import Block, Paragraph
from evalstudio.gui import jobs
from evalstudio.gui.acceptability import hand_out_for_ratings, import_table
from evalstudio.gui.actions import bind
from evalstudio.gui.dialogs.saving import ask_to_save_table
from evalstudio.gui.pane import RefreshedPage
from evalstudio.gui.plots.blocks import Blocks
from evalstudio.gui.plots.listing import ListingView
from evalstudio.gui.session import Session
from evalstudio.gui.team.merging import choose_and_merge
from evalstudio.gui.widgets import ActionButton, Choice, EmptyState, Segmented, button, column, row
from evalstudio.gui.widgets.layout import stack
from evalstudio.gui.workers.work import on_store
from evalstudio.project.acceptability import views
from evalstudio.project.acceptability.comparing import ModelScore, PeopleAndModels, compare_with_people
from evalstudio.project.acceptability.studies import CHOICE, METHOD, RATING, studies_of

_VIEWS = {
    "correlations": ("Correlations", views.correlation_blocks),
    "conditions": ("Conditions", views.condition_blocks),
    "sentences": ("Where they part", views.sentence_blocks),
}


class PeoplePage(RefreshedPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.result: PeopleAndModels | None = None
        self._worker = jobs.Worker(self)
        self.view = Segmented("View", {name: title for name, (title, _) in _VIEWS.items()}, "correlations")
        self.study, self.model, self.score = Choice("Study"), Choice("Model"), Choice("Score")
        self.blocks = Blocks(session, "People beside models")
        for name in _VIEWS:
            bind(self, f"ratings.{name}", partial(self._show_view, name))
        bind(self, "ratings.model", self.model.choose_next)
        bind(self, "ratings.score", self.score.choose_next)
        self._saves = [
            bind(self, "ratings.save", partial(self._save, answers=False)),
            bind(self, "ratings.save_answers", partial(self._save, answers=True)),
        ]
        merge = button("Merge returned files…", partial(choose_and_merge, session), "call-merge", "primary")
        self.empty = EmptyState("account-group-outline", "Reading the ratings…", "", merge)
        self._stack = stack(self.empty, self.blocks)
        top = row(self.view, None, self.study, self.model, self.score, margins=(16, 8, 16, 6))
        bottom = row(
            button(
                "Hand out…", partial(hand_out_for_ratings, session), "account-arrow-right-outline", "flat"
            ),
            button("Merge…", partial(choose_and_merge, session), "call-merge", "flat"),
            button("Import ratings…", partial(import_table, session), "import", "flat"),
            button("Frequencies…", partial(import_table, session, True), "counter", "flat"),
            None,
            ActionButton(self._saves[1], "Save answers"),
            ActionButton(self._saves[0], "Save scores"),
            margins=(10, 6, 16, 8),
        )
        self.setLayout(column(top, self._stack, bottom, spacing=0, grow=self._stack))
        self.setFocusProxy(self.blocks)
        self.study.chosen.connect(self.refresh)
        for choice in (self.view, self.model, self.score):
            choice.chosen.connect(self._show)
        self.blocks.opened.connect(self._open)

    def refresh(self) -> None:
        session = self.session
        studies = studies_of(session.store, session.dataset_name)
        methods = [study.settings.get(METHOD, RATING) for study in studies]
        pooled = {RATING: "All ratings", CHOICE: "All choices"}
        options = {method: title for method, title in pooled.items() if methods.count(method) > 1}
        self.study.set_options(options | {study.name: study.name for study in studies})
        self.study.setVisible(len(studies) > 1)
        self._worker.cancel(timeout=None)
        # What is on screen is of another study, or from before a change.
        for action in self._saves:
            action.setEnabled(False)
        arguments = (session.project.path, compare_with_people, session.dataset_name, self.study.value)
        self._worker.submit(on_store, *arguments).then(self._arrived, self._failed)

    def _arrived(self, result: PeopleAndModels) -> None:
        self.result = result
        self._show()

    def _failed(self, error: Exception) -> None:
        self.result = None
        self._show()
        self.empty.say("The ratings cannot be shown", self.session.explain(error))

    @property
    def _score(self) -> ModelScore | None:
        return (self.model.value, self.score.value) if self.model.value else None

    def _show(self) -> None:
        result = self.result
        scores = result.scores if result else ()
        self.model.set_options(list(dict.fromkeys(model for model, _ in scores)))
        self.score.set_options(
            {name: views.SCORE_TITLES[name] for model, name in scores if model == self.model.value}
        )
        rated = result is not None and bool(result.trials)
        for choice in (self.model, self.score):
            choice.setVisible(bool(scores))
        self.view.setEnabled(rated)
        for action in self._saves:
            action.setEnabled(rated)
        self._stack.setCurrentIndex(int(rated))
        self.setFocusProxy(self.blocks if rated else self.empty)
        if result is None:
            return
        if not rated:
            hint = "Send each rater their file, and merge it when it is back."
            self.empty.say("No ratings yet", " ".join(result.notes) or hint)
            return
        blocks: list[Block] = [Paragraph(views.summary(result))]
        blocks += [Paragraph(note, "warning") for note in result.notes]
        self.blocks.show_blocks([*blocks, *_VIEWS[self.view.value][1](result, self._score)])
        if self.isVisible() and not self.isAncestorOf(self.window().focusWidget() or self.window()):
            self.setFocus()

    def _show_view(self, name: str) -> None:
        self.view.set_value(name)
        self._show()
        tables = self.blocks.of_kind(ListingView) if name == "sentences" else []
        (tables[0].view if tables else self).setFocus()

    def _open(self, item_id: object) -> None:
        if isinstance(item_id, int):
            self.session.open_item(item_id, 0, overlay=self.model.value or None)

    def _save(self, answers: bool) -> None:
        if result := self.result:
            name = f"{self.session.dataset_name} {'answers' if answers else 'people and models'}"
            ask_to_save_table(self.session, name, result.response_table if answers else result.sentence_table)
