"""Choosing between the versions of an answer that one person changed in several copies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.judgments import Judgment, Outcome
from evalstudio.annotations.spans import Span
from evalstudio.annotations.team.attributes import every_value
from evalstudio.annotations.team.merges import Conflict
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.core.text.direction import directed
from evalstudio.gui.actions import Command, bind
from evalstudio.gui.session import Session
from evalstudio.gui.spanview import Mark, SpanView, Style
from evalstudio.gui.spanview.marks import Colour
from evalstudio.gui.team.marks import caption, label_colours, span_colour
from evalstudio.gui.team.wording import AnswerWording
from evalstudio.gui.widgets import ActionButton, Dialog, ElidedText, Text, button, column, row
from evalstudio.gui.widgets.layout import panel
from evalstudio.project.teamwork.choosing import can_unite, choose_version, conflicts, unite_versions
from evalstudio.store.store import Store


def choose_versions(session: Session) -> None:
    if pending := conflicts(session.store):
        ConflictDialog(session, pending).open()
    else:
        session.notify("No answer has more than one version.")


class ConflictDialog(Dialog):
    def __init__(self, session: Session, pending: list[Conflict]) -> None:
        super().__init__(session.window, "Choose between versions", hint=" ")
        self.resize(1080, 560)
        self._session, self._conflicts, self._place = session, pending, -1
        self._cards = QWidget()
        self.body.addWidget(self._cards, 1)
        self.cancel.setText("Decide later")
        self._skip = button("Skip this one", self._next, "chevron-right", "flat")
        self.buttons.insertWidget(0, self._skip)
        self._next()

    def submit(self) -> bool:
        united = unite_versions(self._session.store)
        self._session.notify(f"All verdicts are kept in {counted(united, 'item')}.")
        self._conflicts, self._place = conflicts(self._session.store), -1
        self._next()
        return False

    def _next(self) -> None:
        self._place += 1
        if self._place == len(self._conflicts):
            self.done(self.DialogCode.Accepted)
            return
        conflict, project = self._conflicts[self._place], self._session.project
        self.hint.setText(
            f"{self._place + 1:,} of {len(self._conflicts):,}: {conflict.layer} changed item {conflict.key} "
            f"of {conflict.dataset} in more than one copy. Undo takes a choice back."
        )
        if can_unite(conflict):
            advice = "No verdict contradicts another, so all can be kept."
        elif any(version.judgments for version in conflict.versions):
            advice = "Verdicts on other outputs are kept, whichever you choose."
        else:
            advice = "What differs is highlighted." if any(v.spans for v in conflict.versions) else ""
        self.hint.setText(f"{self.hint.text()} {advice}".strip())
        alike = sum(map(can_unite, self._conflicts[self._place :])) if can_unite(conflict) else 0
        self.ok.setText("Keep all verdicts" + (f", in {alike:,} such items" if alike > 1 else ""))
        self.ok.setVisible(bool(alike))
        self.ok.setDefault(bool(alike))
        self._skip.setVisible(self._place + 1 < len(self._conflicts))
        if alike:
            self.ok.setFocus()
        old, self._cards = self._cards, QWidget()
        item, colours = project.item(conflict.item_id), label_colours(project.labels(conflict.dataset))
        cards = row(spacing=12)
        said = [_relations_and_values(project.store, conflict.dataset, item, v) for v in conflict.versions]
        common = set(said[0]).intersection(*said)
        for index, lines in enumerate(said):
            own = [line for line in lines if line not in common]
            # A version may differ only in what it lacks.
            own = own or ["No relation or value of its own"] * any(len(each) > len(common) for each in said)
            cards.addWidget(self._card(conflict, index, item, colours, own), 1)
        self._cards.setLayout(cards)
        self.body.replaceWidget(old, self._cards)
        old.hide()
        old.deleteLater()

    def _card(
        self, conflict: Conflict, index: int, item: Item, colours: Mapping[str, Colour], own: Sequence[str]
    ) -> QWidget:
        """`own` are the relations and values that not all versions have."""
        answer, file = conflict.versions[index], conflict.files[index]
        title = "In use now" if index == 0 else f"From {file}" if file else "Merged earlier"
        facts = [answer.status.capitalize(), f"note: {answer.note}" if answer.note else ""]
        keys = (str(index + 1),) if index < 9 else ()
        keep = bind(
            self._cards, Command(f"team.keep{index}", "Keep this version", keys), partial(self._keep, index)
        )
        marked = any(version.spans for version in conflict.versions)
        view = _spans(conflict, answer, item, colours) if marked else _words(conflict, answer, item)
        pieces = (
            ElidedText(title, "strong"),
            Text(" · ".join(filter(None, facts))[:300], "muted", wrap=True),
            *([_differences(own)] if own else []),
        )
        return panel(
            column(
                *pieces, view, *([] if can_unite(conflict) else [ActionButton(keep)]), margins=12, grow=view
            ),
            "card",
        )

    def _keep(self, index: int) -> None:
        with self._session.guard():
            choose_version(self._session.store, self._conflicts[self._place], index)
            self._next()


def _relations_and_values(store: Store, dataset: str, item: Item, answer: Answer) -> list[str]:
    wording = AnswerWording(store, dataset, item, answer)
    lines = Counter([*wording.relations(), *map(wording.field_value, every_value(answer))])
    # The same words may be marked in several places.
    return [line if times == 1 else f"{line} ({times:,} times)" for line, times in lines.items()]


def _differences(lines: Sequence[str]) -> QWidget:
    view = QPlainTextEdit(directed("\n".join(lines)), readOnly=True, tabChangesFocus=True)
    view.setAccessibleName("The relations and values in which this version differs")
    view.setFixedHeight(110)
    return view


def _spans(conflict: Conflict, answer: Answer, item: Item, colours: Mapping[str, Colour]) -> QWidget:
    common: set[Span] = set.intersection(*(set(version.spans) for version in conflict.versions))
    view = SpanView(scale=0.9)
    view.edges_draggable = False
    marks = [
        Mark(
            span.pieces,
            caption(span),
            span_colour(span, colours),
            Style.DIMMED if span in common else Style.LIT,
            tooltip=span.note,
        )
        for span in answer.spans
    ]
    view.set_text(item.text, item.tokens, marks)
    differing = (span.start for version in conflict.versions for span in version.spans if span not in common)
    view.reveal(min(differing, default=0))
    return view


def _words(conflict: Conflict, answer: Answer, item: Item) -> QWidget:
    unshared = [
        j for j in answer.judgments if not all(j in version.judgments for version in conflict.versions)
    ]
    lines = [item.text[:600], "", *answer.texts, *map(_judgment, unshared)]
    if shared := len(answer.judgments) - len(unshared):
        lines.append(f"Judgments that all versions have: {shared:,}")
    view = QPlainTextEdit(directed("\n".join(lines)), readOnly=True, tabChangesFocus=True)
    view.setAccessibleName("The answer")
    return view


def _judgment(judgment: Judgment) -> str:
    if judgment.outcome:
        sides = [judgment.first, judgment.second][:: -1 if judgment.outcome is Outcome.SECOND else 1]
        verbs = {Outcome.TIE: "ties with", Outcome.BOTH_BAD: "is as bad as"}
        parts = [f" {verbs.get(judgment.outcome, 'is better than')} ".join(sides)]
    else:
        value = "skipped" if judgment.skipped else "" if judgment.value is None else f"{judgment.value:g}"
        parts = [" and ".join(filter(None, (judgment.first, judgment.second))), value]
    parts += [f"{error.severity} {error.category}".strip() for error in judgment.errors]
    return ", ".join(filter(None, [*parts, judgment.comment]))
