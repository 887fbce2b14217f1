from evalstudio.core.figures import Paragraph
from tests.documents import in_documents
from tests.gui.dashboard.driving import scored
from tests.gui.driving import wait_until


def test_the_unit_is_chosen_once_for_all_pages(open_window, tmp_path):
    window = open_window(in_documents(tmp_path / "p.evalstudio"))
    board = scored(window.tab("dashboard"))
    assert "80 segments in 8 documents cannot tell" in board.blocks.blocks[0].text
    assert board.controls.unit.isVisible()
    board.controls.unit.choose("item")
    assert "80 segments are enough" in scored(board).blocks.blocks[0].text

    team = window.tab("team")
    wait_until(lambda: team.agreement is not None)
    assert (team.unit.isVisible(), team.unit.value) == (True, "item")
    assert "|unit:item|" in team.agreement.results.rows[0].signature

    human = window.tab("human")

    def verdict():
        wait_until(lambda: not human.busy)
        return next(block.text for block in human.blocks.blocks if isinstance(block, Paragraph))

    assert verdict().startswith("The judges prefer one")
    assert human.controls.unit.isVisible()
    human.controls.unit.choose("document")
    assert "judgments on 8 documents do not tell" in verdict()
    assert "in 8 documents" in scored(window.tab("dashboard")).blocks.blocks[0].text
    assert board.controls.unit.value == "document"
