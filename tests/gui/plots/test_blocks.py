import re

from evalstudio.core.figures import Listing, Paragraph
from evalstudio.core.tables import Table
from evalstudio.gui.plots.blocks import Blocks
from evalstudio.gui.plots.listing import ListingView
from tests.gui.driving import settle


def test_a_warning_keeps_its_padding_whatever_was_shown_before(open_window, small_project):
    window = open_window(small_project)
    blocks = Blocks(window.session, "Scores")
    blocks.setParent(window)
    blocks.show()
    for kind in ("warning", "warning", "verdict", "warning"):
        blocks.show_blocks([Paragraph("Take care.", kind)])
        settle()
        margins = blocks.widgets[0].contentsMargins()
        assert (margins.left(), margins.top()) == ((10, 8) if kind == "warning" else (0, 0))


def test_a_rows_texts_keep_their_own_brackets_and_only_what_differs_is_bold(qtbot):
    qtbot.addWidget(view := ListingView())
    table = Table(("Gold", "System"), [("⟦dog⟧ is <e,t>", "⟦dog⟧ was <e,t>")])
    view.show_listing(Listing("Items", table, details=("Gold", "System"), reference="Gold"))
    shown = view.details.toPlainText()
    assert "⟦dog⟧ is <e,t>" in shown and "⟦dog⟧ was <e,t>" in shown
    assert re.findall(r"font-weight:700[^>]*>([^<]*)<", view.details.toHtml()) == ["was"]
