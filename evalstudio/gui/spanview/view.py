"""A text with captioned marks, in which the user selects words and marks. It knows no task and no project."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QGuiApplication, QHelpEvent, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QToolTip, QWidget

from evalstudio.core.items import Extent
from evalstudio.core.text.phrases import Phrase
from evalstudio.core.text.tokens import Graphemes, Tokens
from evalstudio.gui.spanview.arcs import Arc, ArcIndex, ArcTest
from evalstudio.gui.spanview.canvas import Canvas
from evalstudio.gui.spanview.marks import Mark, MarkIndex, MarkTest, Pieces
from evalstudio.gui.spanview.navigation import navigate
from evalstudio.gui.spanview.painting import Emphasis, RowPainter
from evalstudio.gui.spanview.pointer import Pointer
from evalstudio.gui.spanview.selection import Selection
from evalstudio.gui.spanview.targets import TargetChoice
from evalstudio.gui.widgets.text import tooltip

_FEW_ARCS = 200
"""More changed arcs than this are quicker to index afresh."""


class SpanView(Canvas):
    """The view changes no mark by itself: it says what the user did, and its owner calls `change_marks`.

    Either some words are selected or a mark is current, and `pieces` gives the place of both; or an arc is
    current, and it gives nothing. The view handles the arrows, Home, End, Page Up, Page Down, Escape and
    Copy; its owner binds every other key. A `fitted` view is as tall as its text, and never scrolls.
    """

    selection_changed = Signal()
    selection_made = Signal()
    """The mouse has finished selecting words."""
    current_changed = Signal(object)
    """The mark, or None."""
    mark_activated = Signal(object)
    """A double click on a mark's caption."""
    edge_dragged = Signal(object, object)
    """The mark, and the pieces that it should now have."""
    mark_dropped = Signal(object, object)
    """The dragged mark, and the mark that it was dropped on."""
    mark_dropped_outside = Signal(object, object)
    """The dragged mark, and the place on the screen."""
    arc_dragged = Signal(object, object)
    """The mark that an arc was dragged out of, and the mark that it was dropped on."""
    arc_activated = Signal(object)
    """A double click on an arc."""

    _changing = False

    def __init__(self, parent: QWidget | None = None, *, fitted: bool = False, scale: float = 1.0) -> None:
        super().__init__(parent, fitted=fitted, scale=scale)
        self.edges_draggable = True
        self.marks_draggable = False
        self.may_join: Callable[[Mark, Mark], bool] | None = None
        """Whether an arc may lead from one mark to another. With it, dragging a caption draws an arc; where
        marks are draggable, only with Shift."""
        self.describe: Callable[[Mark], str] = self._describe
        """Gives a mark's tooltip, as plain text."""
        self.tokens = Tokens("")
        self.selection: Selection | None = None
        self.current: Mark | None = None
        self.current_arc: Arc | None = None
        self.indicated: Mark | None = None
        """Drawn raised, to show what a key would act on while no mark is current."""
        self._graphemes = Graphemes("")
        self._by_character = False
        self._lit: MarkTest | None = None
        self._find: Callable[[int, int], Iterable[Extent]] | None = None
        self._pointer = Pointer(self)
        self.targets = TargetChoice(self)
        self.setAccessibleName("Text")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setMouseTracking(True)

    def set_text(
        self,
        text: str,
        tokens: Sequence[Extent] = (),
        marks: Iterable[Mark] = (),
        *,
        right_to_left: bool | None = None,
    ) -> None:
        """Unless `right_to_left` says, each paragraph takes the direction of most of its words."""
        self._pointer.cancel()
        self.targets.end()
        self._open(text, right_to_left)
        self.tokens, self._graphemes = Tokens(text, tokens), Graphemes(text)
        self._lit = self._find = None
        self.page.marks = MarkIndex(marks)
        self.set_selection(None)
        self.refresh()

    @property
    def marks(self) -> MarkIndex:
        """For reading only."""
        return self.page.marks

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For several changes in a row. `selection_changed` is sent once, after the last."""
        was, self._changing = self._changing, True
        try:
            yield
        finally:
            self._changing = was
        self._sync_scrolling()
        if not was:
            self.selection_changed.emit()
            self._update_rows()

    def _update_rows(self) -> None:
        if not self._changing:
            super()._update_rows()

    def set_marks(self, marks: Iterable[Mark]) -> None:
        self.page.marks = MarkIndex(marks)
        self.page.marks_changed(0, len(self.text))
        self._marks_changed()

    def change_marks(self, add: Iterable[Mark] = (), remove: Iterable[Mark] = ()) -> None:
        """Costs as much as the change, however many marks there are."""
        for change, marks in ((self.marks.remove, list(remove)), (self.marks.add, list(add))):
            for mark in marks:
                change(mark)
                self.page.marks_changed(mark.start, mark.end)
        self._marks_changed()

    @property
    def arcs(self) -> ArcIndex:
        """For reading only."""
        return self.page.arcs

    def set_arcs(self, arcs: Iterable[Arc]) -> None:
        """Arcs that are shown already stay as they are."""
        new, old = dict.fromkeys(arcs), set(self.arcs)
        self.change_arcs([arc for arc in new if arc not in old], old.difference(new))

    def change_arcs(self, add: Collection[Arc], remove: Collection[Arc]) -> None:
        """Costs as much as the change. A new arc with the `key` of the current one takes its place."""
        if not (add or remove):
            return
        if len(add) + len(remove) > _FEW_ARCS:
            self.page.arcs = ArcIndex([*filterfalse(set(remove).__contains__, self.arcs), *add])
            self.page.marks_changed(0, len(self.text))
        else:
            for change, changed in ((self.arcs.remove, remove), (self.arcs.add, add)):
                for arc in changed:
                    change(arc)
                    for offset in arc.anchors:
                        self.page.marks_changed(offset, offset)
        self._pointer.hovered_arc = None
        if (previous := self.current_arc) and previous in remove:
            if successor := next((arc for arc in add if arc.key == previous.key), None):
                self.set_current_arc(successor, reveal=False)
            else:
                # Its words do not stay selected, or a second Del would delete the span there.
                self.set_selection(None)
        self._lay_out_changes()

    def set_current_arc(self, arc: Arc, reveal: bool = True) -> None:
        """The arrows and Tab go on from its source."""
        self._choose(Selection.of(arc.source.pieces, self.units), None, arc)
        if reveal:
            self.reveal_arc(arc)

    def reveal_arc(self, arc: Arc) -> None:
        """Both ends if there is room, and otherwise the source."""
        for offset in reversed(arc.anchors):
            self.reveal(offset)
        # A line with very many arcs is taller than the view.
        if row := self.page.row_of(offset):
            lowest = max((row.arc_middle(part) for part in row.line.arcs if part.arc is arc), default=0)
            self.scroll_by(max(lowest + self.page.typeface.lane_height - self.page.height, 0))

    def next_arc(self, forward: bool = True, only: ArcTest | None = None) -> Arc | None:
        """The one after or before the current arc, or else the selection."""
        offset = self.selection.extent[0] if self.selection else self.first_in_sight()
        return self.arcs.step(self.current_arc or offset, forward, only)

    def indicate(self, mark: Mark | None) -> None:
        if mark is not self.indicated:
            self.indicated = mark
            self._update_rows()

    def light(self, test: MarkTest | None) -> None:
        """Highlight the marks that pass a test, also on the scroll bar, and dim the other solid ones."""
        self._lit = test
        lit = [mark for mark in self.marks if test(mark)] if test else []
        self.set_ticks([mark.start for mark in lit], lit[0].colour if lit else "accent")
        self.viewport().update()

    def highlight_phrase(self, phrase: str) -> None:
        """Wherever it stands, in any case. An empty one clears the highlight."""
        self.highlight(partial(Phrase(phrase, match_case=False).find, self.text) if phrase else None)

    def highlight(self, find: Callable[[int, int], Iterable[Extent]] | None) -> None:
        """Highlight what a search finds. `find` is asked only about the extent in sight."""
        self._find = find
        self.viewport().update()

    @property
    def by_character(self) -> bool:
        return self._by_character

    def set_by_character(self, on: bool) -> None:
        self._by_character = on
        if self.selection and self.current is None:
            extent = self.units.snap(*self.selection.extent) or self.selection.extent
            self.set_selection(Selection.of((*self.selection.held, extent), self.units))
        elif self.current:
            self.selection = Selection.of(self.current.pieces, self.units)

    @property
    def units(self) -> Tokens:
        """What the selection and the edges move by."""
        return self._graphemes if self._by_character else self.tokens

    @property
    def pieces(self) -> Pieces:
        """The current mark's pieces, or the selected words trimmed of spaces, or nothing."""
        if self.current:
            return self.current.pieces
        return self.selection.pieces(self.text) if self.selection and not self.current_arc else ()

    @property
    def held(self) -> Pieces:
        """The fragments that the user has set aside for a discontinuous selection."""
        return self.selection.held if self.selection and not (self.current or self.current_arc) else ()

    def select(self, pieces: Pieces, reveal: bool = True) -> None:
        self.set_selection(Selection.of(pieces, self.units) if pieces else None)
        if pieces and reveal:
            self.reveal(pieces[0][0])

    def set_selection(self, selection: Selection | None) -> None:
        self._choose(selection, None)

    def hold_fragment(self) -> None:
        """Keep what is selected; what is selected next becomes another fragment."""
        if self.selection:
            self.set_selection(self.selection.holding(self.text))

    def set_current(self, mark: Mark | None, reveal: bool = True) -> None:
        """With None, the words of the mark that was current stay selected."""
        if mark is None:
            self._choose(self.selection, None)
            return
        shown = next((shown for shown in self.marks.exactly(mark.pieces) if shown is mark), None)
        shown = shown or next((shown for shown in self.marks.exactly(mark.pieces) if shown == mark), mark)
        self._choose(Selection.of(mark.pieces, self.units), shown)
        if reveal:
            self.reveal(mark.start)

    def step(self, forward: bool = True, only: MarkTest | None = None) -> Mark | None:
        """Make the next or the previous mark current."""
        offset = self.selection.extent[0] if self.selection else self.first_in_sight()
        mark = self.marks.step(self.current or offset, forward, only)
        if mark:
            self.set_current(mark)
        return mark

    def target(self, only: MarkTest | None = None, exact: bool = False) -> Mark | None:
        """The mark that a key should act on: the current one, or the innermost around the selection."""
        if not (pieces := self.pieces):
            return None
        if self.current and (only is None or only(self.current)):
            return self.current
        candidates = self.marks.exactly(pieces)
        if not exact and not self.current:
            candidates += self.marks.covering(pieces[0][0], pieces[-1][1])
        return next(filter(only, candidates), None)

    def first_in_sight(self) -> int:
        return self.page.row_at(0).line.start

    @property
    def place(self) -> list[int]:
        """The first offset in sight and the edges of the selection, if any. Empty if nothing moved."""
        selected = self.selection.extent if self.selection else ()
        return [self.page.top, *selected] if self.page.top or selected else []

    def return_to(self, place: Sequence[int]) -> None:
        """The selection comes back only if it is in sight, so that no key acts on words unseen."""
        top, *selected = (min(offset, len(self.text)) for offset in place or [0])
        self.page.put_at_top(top)
        self.refresh()
        if selected and self.in_sight(*selected):
            self.select(((selected[0], selected[1]),), reveal=False)

    def mark_at(self, place: QPointF) -> Mark | None:
        return self._pointer.hit(place).mark

    def _choose(self, selection: Selection | None, current: Mark | None, arc: Arc | None = None) -> None:
        moved = selection != self.selection or arc is not self.current_arc
        changed = current is not self.current
        self.selection, self.current, self.current_arc = selection, current, arc
        if changed:
            self.current_changed.emit(current)
        if moved or changed:
            words = " … ".join(self.text[a : min(b, a + 200)] for a, b in self.pieces)
            self.setAccessibleDescription(self.describe_arc(arc) if arc else words)
            if not self._changing:
                self.selection_changed.emit()
        self._update_rows()

    def _marks_changed(self) -> None:
        self.targets.end()
        self._pointer.cancel()
        if self._lit:
            self.light(self._lit)
        if previous := self.current:
            same = self.marks.exactly(previous.pieces)
            successors = [mark for mark in same if mark.payload == previous.payload]
            successors += [
                mark for mark in same if (mark.style, mark.fixed) == (previous.style, previous.fixed)
            ]
            self._choose(self.selection, successors[0] if successors else None)
        self._lay_out_changes()

    def _lay_out_changes(self) -> None:
        if not self._changing:
            self._sync_scrolling()
            self._update_rows()

    def _describe(self, mark: Mark) -> str:
        words = mark.text(self.text)
        words = words if len(words) <= 120 else f"{words[:80]} … {words[-35:]}"
        return "\n".join(filter(None, [mark.caption, words, mark.tooltip]))

    def describe_arc(self, arc: Arc) -> str:
        """In words, since an arrow would point the wrong way in a line that runs right to left."""
        ends = (" ".join(Mark(end.pieces).text(self.text).split()) for end in (arc.source, arc.target))
        source, target = (f"“{words[:40]}…”" if len(words) > 40 else f"“{words or '∅'}”" for words in ends)
        where = f"from {source} to {target}" if arc.directed else f"between {source} and {target}"
        return f"{arc.caption} {where}"

    def _emphasis(self) -> Emphasis:
        selected = self._pointer.preview
        if self.selection and not (self.current or self.current_arc):
            selected = self.pieces if self.selection.held else (self.selection.extent,)
        matches: Pieces = ()
        if self._find and (rows := list(self.page.rows())):
            matches = tuple(self._find(rows[0].line.start, rows[-1].line.end))
        raised = self.targets.pointed or self._pointer.hovered or self.indicated
        offered = self.targets.fits if self.targets.source else None
        if (source := self._pointer.arc_source) and self.may_join:
            offered = partial(self.may_join, source)
        hints = {id(mark): letters for mark, letters in self.targets.hints()}
        arcs = (self.current_arc, self._pointer.hovered_arc)
        return Emphasis(
            selected, self.current, raised, self._lit, matches, self.hasFocus(), *arcs, offered, hints
        )

    def _paint_over(self, painter: RowPainter) -> None:
        if mark := self._pointer.dragged_mark:
            painter.paint_dragged(mark, mark.text(self.text), self.to_column(self._pointer.place))
        elif mark := self._pointer.arc_source:
            end, rect = self.to_column(self._pointer.place), self.extent_rect(*mark.pieces[0])
            beyond = QPointF(
                end.x(), -self.height() if mark.start < self.first_in_sight() else 2 * self.height()
            )
            painter.paint_pulled(
                self.to_column(QPointF(rect.center().x(), rect.bottom())) if rect else beyond, end
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QGuiApplication.clipboard().setText(" ".join(self.text[a:b] for a, b in self.pieces))
        elif event.key() == Qt.Key.Key_Escape and self.selection:
            if not self._pointer.cancel():
                self.set_selection(None)
        elif not navigate(self, event):
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer.press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer.move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pointer.release(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pointer.double_click(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            hit = self._pointer.hit(QPointF(event.pos()))
            on_arc = f"{self.describe_arc(hit.arc)}\n{hit.arc.tooltip}".strip() if hit.arc else ""
            tip = tooltip(self.describe(hit.mark) if hit.mark else on_arc)
            QToolTip.showText(event.globalPos(), tip, self.viewport())
            return True
        if event.type() == QEvent.Type.Leave and hasattr(self, "_pointer") and not self._pointer.dragged_mark:
            self._pointer.hovered = self._pointer.hovered_arc = None
            self.viewport().update()
        return super().viewportEvent(event)
