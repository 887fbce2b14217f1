from evalstudio.core.figures import Paragraph
from evalstudio.gui.plots.blocks import Blocks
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
