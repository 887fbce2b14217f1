"""Saving a judge's verdicts, with what they have typed and the time that they took."""

from collections.abc import Callable

from evalstudio.gui.judging.clock import TurnClock
from evalstudio.gui.judging.verdict_bar import Act, TimedAct
from evalstudio.gui.judging.work_area import WorkArea
from evalstudio.project.judgments.session import JudgingSession


class VerdictSaver:
    def __init__(
        self,
        work: WorkArea,
        judge: Callable[[], JudgingSession | None],
        change: Callable[[Callable[[], object]], None],
        show: Callable[[], None],
    ) -> None:
        """`judge` gives the session to save to, perhaps after asking for a name. `change` makes an edit."""
        self.clock = TurnClock()
        self._work, self._judge, self._change, self._show = work, judge, change, show

    def save_typing(self) -> None:
        work, controls = self._work, self._work.verdicts.controls
        work.verdicts.questions.finish_typing()
        if work.comment.isModified() or (controls and controls.unsaved_edit() is not None):
            self.act(lambda judging: None)

    def act(self, act: Act) -> bool:
        """Do something to the turn on screen, after saving what has been typed. False if it failed."""
        field, controls = self._work.comment, self._work.verdicts.controls
        comment = field.text() if field.isModified() else None
        edit = controls.unsaved_edit() if controls else None
        field.setModified(False)
        self.clock.record()
        judging, done = self._judge(), False
        self.clock.restart()

        def save() -> None:
            nonlocal done
            assert judging is not None
            if comment is not None:
                judging.comment(comment)
            if edit is not None:
                judging.post_edit(edit, self.clock.take())
            act(judging)
            done = True

        if judging and judging.current and not judging.current.identical:
            self._change(save)
            if comment is not None and not done:
                field.setModified(True)  # So that it stays, and is saved at the next try.
        self._show()
        return done

    def close_turn(self, act: TimedAct) -> bool:
        """True if a verdict was given. In the tutorial its turn stays on screen, for the feedback."""

        def timed(judging: JudgingSession) -> None:
            turn = judging.current
            act(judging, self.clock.record())
            self.clock.clear()
            if turn and turn.page < len(judging.lessons) and act is not JudgingSession.skip:
                judging.return_to(turn)

        self._work.verdicts.questions.finish_typing()
        return self.act(timed) and act is not JudgingSession.skip
