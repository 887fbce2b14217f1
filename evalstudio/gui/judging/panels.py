"""The side panel of the judging pane, and the page that it shows when there is nothing to judge."""

from collections.abc import Mapping

from PySide6.QtWidgets import QProgressBar, QWidget

from evalstudio.core.datasets import Role
from evalstudio.gui.actions import Action, key_for
from evalstudio.gui.alerts import show_in_system
from evalstudio.gui.judging.rules_form import PROTOCOL_TITLES
from evalstudio.gui.models import ask_to_run
from evalstudio.gui.scheme import edit_scheme
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Choice, EmptyState, Text, button, column, row
from evalstudio.project.judgments.navigation import JudgingProgress, TurnNavigator
from evalstudio.project.judgments.rules import Rules

_DIFFERENCES = {"none": "Off", "words": "By word", "characters": "By character"}
_MANY = 200


class JudgingSidePanel(QWidget):
    def __init__(self, actions: Mapping[str, Action]) -> None:
        super().__init__()
        self._actions = actions
        self.protocol = Choice("Protocol", PROTOCOL_TITLES)
        self.hint, self.count = Text("", "muted", wrap=True), Text(wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Judged so far")
        self.aside = Text("", "muted", wrap=True)
        self.differences = Choice("Differences", _DIFFERENCES)
        pieces = (
            Text("Protocol", "heading"),
            row(self.protocol, ActionButton(actions["rules"], "", "flat"), grow=self.protocol),
            self.hint,
            6,
            self.count,
            self.progress,
            self.aside,
            6,
            row(ActionButton(actions["reference"], "Reference", "flat"), None),
            row(ActionButton(actions["differences"], "Differences", "flat"), None),
            self.differences,
        )
        self.setLayout(column(*pieces, None, spacing=6, margins=12))

    def show_protocol(self, rules: Rules, hint: str) -> None:
        self.protocol.set_value(rules.protocol.value)
        several = rules.documents or (rules.side_by_side > 1 and not rules.spec.paired)
        moving = f" {key_for('judging.below')} and the other arrows move about the page." * several
        self.hint.setText(hint + moving)

    def show_standing(
        self, judging: TurnNavigator | None, progress: JudgingProgress, planned: bool, handed_out: bool
    ) -> None:
        """How far the judge is, and what they may change."""
        total = judging.total if judging else 0
        if planned and judging:
            self._show_planned_progress(progress, total, total > sum(judging.pages.needed.values()))
        else:
            self._show_progress(progress, total, handed_out)
        # A hand-out's protocol was chosen by whoever will merge it.
        self.protocol.setEnabled(not (handed_out or planned))
        self._actions["rules"].setEnabled(not handed_out)
        self._actions["skipped"].setEnabled(progress.skipped > 0)

    def _show_progress(self, progress: JudgingProgress, total: int, handed_out: bool) -> None:
        """Whoever was handed a share is expected to finish it."""
        given, skipped, unasked = progress
        self.count.setText(
            f"You have judged {given - unasked:,}" + f", and skipped {skipped:,}" * bool(skipped)
        )
        self.progress.setRange(0, max(total, 1))
        self.progress.setValue(given)
        asides = [
            f"Identical outputs settled {unasked:,} more." * bool(unasked),
            f"{total - given:,} of {total:,} to go." * (total > given),
            "You need not finish: Human scores says when there are enough."
            * (total > _MANY and not handed_out),
        ]
        self.aside.say(" ".join(filter(None, asides)))

    def _show_planned_progress(self, progress: JudgingProgress, total: int, may_stop_early: bool) -> None:
        """In a campaign, where the judge has an end of their own."""
        given, skipped, unasked = progress
        self.count.setText(f"{given + skipped:,} of {'at most ' * may_stop_early}{total:,}" * bool(total))
        self.progress.setRange(0, max(total, 1))
        self.progress.setValue(given + skipped)
        asides = [
            f"You skipped {skipped:,}." * bool(skipped),
            f"Identical outputs settled {unasked:,} of them." * bool(unasked),
        ]
        self.aside.say(" ".join(filter(None, asides)))


class NothingToJudge(EmptyState):
    def __init__(self, session: Session, actions: Mapping[str, Action]) -> None:
        offers = {
            "import": button(
                "Import outputs…", lambda: session.start_import(Role.SYSTEM), "import", "primary"
            ),
            "run": button("Run a model", lambda: ask_to_run(session), "play-outline"),
            "scores": button("See the human scores", lambda: session.show_tab("human"), "podium", "primary"),
            "campaign": button(
                "See the campaign", lambda: session.show_tab("campaign"), "clipboard-list-outline", "primary"
            ),
            "question": button(
                "Add a question…", lambda: edit_scheme(session, add="field"), "plus", "primary"
            ),
            "file": button(
                "Show the file",
                lambda: show_in_system(session.project.path.parent),
                "folder-outline",
                "primary",
            ),
            "resume": ActionButton(actions["resume"], kind="primary"),
            "skipped": ActionButton(actions["skipped"], "Go to those skipped"),
            "back": ActionButton(actions["previous"], "Back"),
        }
        super().__init__("scale-balance", "", "", *offers.values())
        self._session, self._offers = session, offers
        self._show_nothing(0)

    def show_reason(self, judging: TurnNavigator | None, skipped: int, unasked: bool, here: bool) -> None:
        """`unasked`: the protocol has no questions. `here`: it is only this item that has nothing."""
        if not (judging and judging.total):
            self._show_nothing(judging.systems if judging else 0)
        elif unasked:
            advice = "Add what you want to ask about each output, such as its adequacy and its fluency."
            self._show(
                "There are no questions yet", advice, *["question"] * (not self._session.scheme_locked)
            )
        elif here:
            why = "It is on none of your pages." if self._in_campaign else "Too few systems answered it."
            self._show("This item has nothing to judge", why, "resume")
        else:
            self._show_finished(skipped)

    def _show_nothing(self, systems: int) -> None:
        advice = "Import the outputs of one or more systems, or run a model."
        if systems:
            advice = (
                "A preference needs two outputs. Import another system's, run a model, or choose a rating."
            )
        if self._session.annotator:
            self._show("There is nothing to judge here", "Ask whoever gave you this file.")
        elif self._in_campaign:
            advice = "Only its judges have pages. To judge in this file, choose your name under Campaign."
            self._show("A campaign is under way", advice, "campaign")
        else:
            self._show("There is nothing to judge yet", advice, "import", "run")

    def _show_finished(self, skipped: int) -> None:
        advice = f"You skipped {skipped:,}. Everything else is saved." if skipped else "Everything is saved."
        offers = ["back", *["skipped"] * bool(skipped)]
        if self._session.annotator:
            advice += f"\n{self._session.sending_advice(not skipped)}"
            offers.append("file")
        elif self._in_campaign:
            advice += " The campaign's page says whether more is needed."
            offers.append("campaign")
        else:
            offers.append("scores")
        self._show("That was the last one", advice, *offers)

    @property
    def _in_campaign(self) -> bool:
        return bool(self._session.store.campaigns.id(self._session.dataset_name))

    def _show(self, headline: str, advice: str, *offers: str) -> None:
        self.say(headline, advice)
        for name, offer in self._offers.items():
            offer.setVisible(name in offers)
