import random
from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication

from evalstudio.gui import theme
from evalstudio.gui.spanview.arcs import Arc, ArcEnd
from evalstudio.gui.spanview.layout import Typeface
from evalstudio.gui.spanview.marks import Mark
from evalstudio.gui.spanview.view import SpanView


@pytest.mark.parametrize(
    "with_arcs", [[], ["join", "part", "choose an arc"], ["join", "join on a line", "rename an arc", "part"]]
)
def test_painting_only_the_changed_rows_gives_the_same_picture_as_painting_all(qtbot, with_arcs):
    chance, view = random.Random(1), SpanView()
    qtbot.addWidget(view)
    view.resize(500, 400)
    view.set_text("wỖgd " * 200)
    view.show()
    qtbot.waitExposed(view)

    def on_screen():
        QApplication.processEvents()
        return view.screen().grabWindow(view.winId()).toImage()

    pictures = []
    for _ in range(120):
        start = 5 * chance.randrange(70)
        pieces, marks = ((start, start + 5 * chance.choice([1, 2, 14]) - 1),), list(view.marks)
        some = chance.choice(marks) if marks else None
        action = chance.choice(["add", "remove", "select", "choose", "indicate", *with_arcs])
        if action == "add" or some is None:
            view.change_marks(add=[Mark(pieces, "LABEL", chance.randrange(4))])
        elif action == "remove":
            view.change_marks(remove=[some])
        elif action == "join":
            view.set_arcs([*view.arcs, Arc(ArcEnd(some.pieces), ArcEnd(chance.choice(marks).pieces), "near")])
        elif action == "join on a line":
            view.change_arcs(
                [Arc(ArcEnd(some.pieces), ArcEnd(((some.start + 5, some.start + 9),)), "by")], []
            )
        elif action == "rename an arc" and view.arcs:
            arc = chance.choice(list(view.arcs))
            view.change_arcs([replace(arc, caption=f"{arc.caption}s", colour=chance.choice([0, 1]))], [arc])
        elif action == "part":
            view.set_arcs(list(view.arcs)[1:])
        elif action == "choose an arc" and view.arcs:
            view.set_current_arc(chance.choice(list(view.arcs)))
        elif action == "select":
            view.select(pieces)
        elif action == "choose":
            view.set_current(some)
        else:
            view.indicate(some)
        pictures.append(on_screen())
        view.refresh()
        assert on_screen() == pictures[-1], action
    assert sum(picture != pictures[0] for picture in pictures) > 100


@pytest.mark.parametrize("caption", ["PER", "✓ MISC?", "שם?", "… اسم ذات", "人名", "<b>a&b"])
def test_a_caption_that_is_shaped_once_looks_as_qt_draws_it(qapp, caption):
    face, pictures = Typeface(theme.text_font()), []
    for draw in (
        lambda painter: painter.drawText(QPointF(7, 30), caption),
        lambda painter: face.draw_caption(painter, 7, 30, caption),
    ):
        pictures.append(picture := QImage(200, 50, QImage.Format.Format_RGB32))
        picture.fill(Qt.GlobalColor.white)
        with QPainter(picture) as painter:
            painter.setFont(face.caption_font)
            draw(painter)
    assert pictures[0] == pictures[1]
