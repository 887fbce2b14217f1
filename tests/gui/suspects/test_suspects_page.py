from evalstudio.core.datasets import Role
from evalstudio.project.suspects.suspect import dismiss
from tests.gui.dashboard.driving import column, scored
from tests.gui.driving import press, wait_until
from tests.project.suspects.marking import fill
from tests.project.tagged import tagged_project
from tests.projects import building


def finished(page):
    wait_until(lambda: not page.busy)
    return page


def test_a_lone_annotator_corrects_dismisses_and_undoes_by_single_keys(open_window, tmp_path, pick):
    lines = [*["in [Oslo](place)"] * 4, "[Oslo](person) won", "<b>from</b> Oslo"]
    with building(tmp_path / "p.evalstudio") as project:
        fill(project, lines, "tester", Role.ANNOTATOR)
    window = open_window(tmp_path / "p.evalstudio")
    page, session = finished(window.tab("suspects")), window.session

    def labels(name):
        item = session.project.items("d")[int(name) - 1]
        return [span.label for span in session.project.answer("d", "tester", item.id).spans]

    first, second = page.listed
    assert "Elsewhere “Oslo” is place 4 times" in page.detail.reasons.text()
    press("Space")
    assert (labels(first.name), page.current) == (["place"], second)
    before = labels(second.name)
    press("-")
    assert (labels(second.name), page.empty.title.text()) == (before, "No suspects")
    press("R")
    assert not finished(page).listed
    press("Ctrl+Z")
    assert page.current.name == second.name

    pick(tmp_path / "out.csv")
    press("E")
    assert second.context in (tmp_path / "out.csv").read_text("utf-8")
    press("Return")
    assert (session.item.id, page.isVisible()) == (second.item, False)


def test_g_on_the_dashboard_leads_to_what_all_systems_get_wrong_and_the_scores_follow(open_window, tmp_path):
    window = open_window(tagged_project(tmp_path / "p.evalstudio"))
    board = scored(window.tab("dashboard"))
    press("G")
    page = finished(window.workspace.page("suspects"))
    assert page.isVisible()
    assert (page.current.current, page.current.proposed) == ("place: Oslo", "person: Oslo")
    press("Space")
    window.tab("dashboard")
    assert column(scored(board), "F1") == ["88.89", "66.67"]


def test_a_list_that_was_read_before_an_edit_does_not_bring_its_suspect_back(open_window, tmp_path):
    lines = [*["in [Oslo](place)"] * 4, "[Oslo](person) won", "from Oslo"]
    with building(tmp_path / "p.evalstudio") as project:
        fill(project, lines, "tester", Role.ANNOTATOR)
    window = open_window(tmp_path / "p.evalstudio")
    page = finished(window.tab("suspects"))
    earlier, (first, second) = page._result, page.listed
    page._look()
    dismiss(window.session.store, "d", "tester", first)
    page._job.partial.emit(earlier)
    assert page.listed == [second]
