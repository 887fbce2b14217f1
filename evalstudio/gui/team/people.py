"""Choosing whose work counts in agreement and adjudication."""

from evalstudio.core.results import counted
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Dialog
from evalstudio.gui.widgets.checklist import CheckList
from evalstudio.project.teamwork.adjudicating import choose_annotators
from evalstudio.project.teamwork.blinding import is_judged
from evalstudio.project.teamwork.workloads import Workload, work_done


def choose_people(session: Session) -> None:
    if people := work_done(session.store, session.dataset_name):
        PeopleDialog(session, people).open()
    else:
        session.notify("Nobody has worked on this dataset yet.")


class PeopleDialog(Dialog):
    def __init__(self, session: Session, people: list[Workload]) -> None:
        hint = (
            "Only the people ticked count in agreement and adjudication. The others' work stays in the "
            "project. Settled gold that may come out otherwise is flagged."
        )
        super().__init__(session.window, "Whose work counts", "Count these", hint)
        self._session, self.people = session, CheckList("People", 12)
        assert session.dataset is not None
        noun, judged = session.item_noun, is_judged(session.dataset)

        def progress(person: Workload) -> str:
            return counted(person.judgments, "judgment") if judged else f"{counted(person.done, noun)} done"

        self._people = {f"{person.annotator} · {progress(person)}": person for person in people}
        counting = [title for title, person in self._people.items() if person.counted]
        self.people.show_values(list(self._people), counting)
        self.body.addWidget(self.people)
        self.people.setFocus()

    def submit(self) -> None:
        names = [self._people[title].annotator for title in self.people.checked]
        choose_annotators(self._session.store, self._session.dataset_name, names)
