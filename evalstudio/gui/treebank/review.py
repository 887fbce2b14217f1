"""A speaker accepts, edits or rejects each pair. Every verdict is saved at once."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QProgressBar

from evalstudio.core.errors import EvalStudioError, InputError
from evalstudio.gui import theme
from evalstudio.gui.actions import bind
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.cards import Card, scrolling
from evalstudio.gui.widgets import ActionButton, Text, column, row
from evalstudio.gui.widgets.dialog import Dialog
from evalstudio.project.treebank.foils import Alteration, Candidate
from evalstudio.project.treebank.pair_maker import keep_pairs


class ReviewDialog(Dialog):
    def __init__(
        self,
        session: Session,
        dataset: str,
        pairs: Sequence[Candidate],
        alteration: Alteration,
        phenomenon: str,
    ) -> None:
        hint = "Accept if the first sentence is grammatical and each foil is not. You can stop at any time."
        super().__init__(session.window, "Review the pairs", hint=hint)
        self._session, self._dataset, self._pairs = session, dataset, pairs
        self._alteration, self._phenomenon = alteration, phenomenon
        self._verdicts: list[bool] = []
        self.cards = [
            Card("Grammatical"),
            *(Card("Foil") for _ in range(max(len(pair.foils) for pair in pairs))),
        ]
        self.forms = QLineEdit()
        self.forms.setAccessibleName("The foils' forms")
        self.forms.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.forms.setFont(theme.text_font(0.9))
        self.forms.textEdited.connect(self._show_sentences)
        self.count, self._bar = Text("", "muted"), QProgressBar(textVisible=False, maximum=len(pairs))
        self._bar.setAccessibleName("Reviewed so far")
        runs = {
            "accept": lambda: self._decide(True),
            "reject": lambda: self._decide(False),
            "edit": self._edit,
            "back": self._back,
        }
        self._bound = bound = {name: bind(self, f"treebank.{name}", run) for name, run in runs.items()}
        sentences = scrolling(column(*self.cards, None, margins=8))
        verdicts = row(
            ActionButton(bound["back"], "Back", "flat"),
            ActionButton(bound["edit"], "Edit", "flat"),
            self.forms,
            ActionButton(bound["reject"], "Reject"),
            ActionButton(bound["accept"], "Accept", "primary"),
            grow=self.forms,
        )
        self.body.addLayout(column(sentences, verdicts, self._bar, spacing=12, grow=sentences))
        self.buttons.insertWidget(0, self.count)
        self.forms.returnPressed.connect(self.setFocus)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.finished.connect(self._leave)
        self.resize(min(900, session.window.width() - 40), min(560, session.window.height() - 30))
        self._show()

    def _edited(self) -> Candidate:
        pair = self._pairs[len(self._verdicts)]
        if not self.forms.isModified():
            return pair
        values = {form: value for value, form in pair.foils}
        forms = dict.fromkeys(filter(None, map(str.strip, self.forms.text().split("|"))))
        sources = dict(zip(values, pair.sources, strict=False))
        return replace(
            pair,
            foils=tuple((values.get(form, ""), form) for form in forms),
            sources=tuple(sources.get(form, "typed in review") for form in forms),
        )

    def _show(self) -> None:
        done, accepted = len(self._verdicts), sum(self._verdicts)
        self.count.setText(
            f"{done + 1:,} of {len(self._pairs):,} · {accepted:,} accepted, {done - accepted:,} rejected"
        )
        self._bar.setValue(done)
        self._bound["back"].setEnabled(done > 0)
        self.forms.setText(self._pairs[done].foil_forms)
        self.problem.hide()
        self._show_sentences()
        self.setFocus()

    def _show_sentences(self) -> None:
        pair = self._edited()
        forms = [("", pair.form), *pair.foils]
        for index, card in enumerate(self.cards):
            card.setVisible(index < len(forms))
        for card, (value, form), source in zip(self.cards, forms, ("", *pair.sources), strict=False):
            card.show_text(pair.before + form + pair.after)
            card.highlight([(len(pair.before), len(pair.before) + len(form))])
            if card is not self.cards[0]:
                card.title.setText(
                    f"Foil: {self._alteration.feature}={value}, from {source}" if value else "Foil"
                )

    def _edit(self) -> None:
        self.forms.setFocus()
        self.forms.selectAll()

    def _decide(self, accepted: bool) -> None:
        pair = self._edited() if accepted else self._pairs[len(self._verdicts)]
        try:
            if not pair.foils or any(form == pair.form for _, form in pair.foils):
                raise InputError(
                    "A foil must differ from the grammatical form", remedy="Edit it, or reject the pair."
                )
            item = pair.pair(self._alteration, self._phenomenon)
            keep_pairs(self._session.store, self._dataset, [item], accepted=accepted)
        except EvalStudioError as error:
            self.show_problem(error)
            return
        self._verdicts.append(accepted)
        if accepted and self._session.dataset_name != self._dataset:
            # This shows the pairs as they are added, and spares reloading a large dataset after each.
            self._session.open_dataset(self._dataset)
        if len(self._verdicts) == len(self._pairs):
            self.close()
        else:
            self._show()

    def _back(self) -> None:
        project = self._session.project
        with self._session.guard():
            if (
                project.store.history.undo_description()
                != f"{'Accept' if self._verdicts[-1] else 'Reject'} a pair"
            ):
                raise InputError("Another program has edited the project since, so Undo comes first.")
            project.undo()
            self._verdicts.pop()
        self._show()

    def _leave(self) -> None:
        if any(self._verdicts):
            self._session.notify(
                f"Accepted {sum(self._verdicts):,} of {len(self._verdicts):,}. Now run a model on them."
            )
