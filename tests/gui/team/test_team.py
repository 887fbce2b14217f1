"""From hand-out to scores in the real window, with each person at a window of their own."""

import csv
import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.judgments import Judgment, Outcome, Protocol
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.team.record import credits_of
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.figures import Listing, Paragraph
from evalstudio.gui import store_reader
from evalstudio.gui.plots.plot import Plot
from evalstudio.gui.team.conflicts import ConflictDialog
from evalstudio.gui.team.handing import HandOutDialog
from evalstudio.gui.team.merging import MergeDialog
from evalstudio.gui.team.people import PeopleDialog
from evalstudio.gui.team.ratings import RatingsDialog
from evalstudio.project.judgments.session import JudgingSession
from evalstudio.project.project import Project
from evalstudio.project.teamwork.handing_out import hand_out
from evalstudio.project.teamwork.merging import merge
from tests.gui.driving import (
    answer_next_question,
    click,
    click_row,
    dialog,
    drop,
    find_button,
    open_dialogs,
    press,
    type_text,
    wait_until,
)
from tests.judged import build
from tests.team import SYSTEMS, TEXTS, annotate, at, chained, chains_of, ids, marked, news, translations, work

STORY = "Mira met Lena . She smiled , and her dog barked . It ran to Mira ."


@pytest.fixture
def lead(tmp_path):
    return tmp_path / "study.evalstudio"


@pytest.fixture
def hand_out_to(pick, tmp_path):
    def run(*names):
        press("Ctrl+Shift+H")
        dialog(HandOutDialog)
        type_text(", ".join(names))
        pick(tmp_path / "stick")
        press("Return")
        wait_until(lambda: not open_dialogs())
        return {name: tmp_path / "stick" / f"study-{name}.evalstudio" for name in names}

    return run


@pytest.fixture
def merge_back(pick):
    def run(*paths):
        pick(*paths)
        press("Ctrl+Shift+U")
        preview = dialog(MergeDialog)
        wait_until(preview.ok.isEnabled)
        rows = [row[2:] for row in preview.table.table.rows]
        press("Return")
        wait_until(lambda: not open_dialogs(MergeDialog))
        return rows

    return run


def page(window, name):
    window.workspace.show_tab(name)
    assert window.workspace.current == name
    return window.workspace.page(name)


def measured(window):
    team = page(window, "team")
    wait_until(lambda: team.agreement)
    return team


def shown(blocks):
    """Every sentence, and the text of every table's row."""
    sentences = [block.text for block in blocks.blocks if isinstance(block, Paragraph)]
    tables = [block for block in blocks.blocks if isinstance(block, Listing)]
    return sentences + [" | ".join(table.text(row)) for table in tables for row in table.table.rows]


def offers(adjudication):
    return [(card.offer.action.key, card.offer.title, card.offer.detail) for card in adjudication.panel.cards]


def accept(adjudication, key):
    press(key)
    wait_until(adjudication.commands["majority"].isEnabled)


def add_system(project, answers):
    project.add_layer("news", Layer("tagger", Role.SYSTEM))
    project.put_answers("news", "tagger", dict(zip(ids(project), answers, strict=True)))


def test_three_annotators_take_entities_to_a_scored_system(open_window, lead, hand_out_to, merge_back, pick):
    with news(lead, TEXTS[:3]) as project:
        guesses = (["Mira Osei/PER", "Lyon/LOC"], ["Harbour Trust/ORG", "Tomas/PER"], [])
        add_system(project, [marked(text, *spans) for text, spans in zip(TEXTS, guesses, strict=False)])
    window = open_window(lead)
    files = hand_out_to("ana", "ben", "cy")
    window.close()
    plans = {
        "ana": (["Mira Osei/P", "Accra/L", "Lyon/L"], ["Harbour Trust/O", "Tomas/P"], ["Bergen/L"]),
        "ben": (["Mira Osei/P", "Accra/L", "Lyon/O"], ["Harbour Trust/O", "Lind/P"], ["Bergen/L"]),
        "cy": (["Mira Osei/P", "flew/O", "Lyon/P"], ["Harbour Trust/O"], ["Bergen/L"]),
    }
    for name, plan in plans.items():
        laptop = open_window(files[name])
        assert (laptop.session.layer, [one.name for one in laptop.session.layers()]) == (name, [name])
        for _ in plan:
            text = laptop.session.item.text
            for words, key in (span.split("/") for span in plan[TEXTS.index(text)]):
                laptop.pane.view.select(at(text, words).pieces)
                press(key)
            press("Return")
        laptop.close()

    window = open_window(lead)
    assert merge_back(*files.values()) == [(name, 3, 0, 0, 0, 0) for name in files]
    team = measured(window)
    # The pairs share 4, 3 and 3 spans, of 6 + 6, 6 + 5 and 6 + 5: F1 is the mean of 8/12, 6/11 and 6/11.
    assert "Overall: F1 58.59" in shown(team.blocks)
    assert any(line.startswith("cy | 3 | 3 | 0 | 0") for line in shown(team.blocks))
    (heat_map,) = team.blocks.of_kind(Plot)
    tile = next(spot for spot in heat_map.spots if spot.target == "ana vs ben")
    QTest.mouseClick(heat_map, Qt.MouseButton.LeftButton, pos=heat_map.place_of(tile))
    assert "ana vs ben: F1 66.67" in shown(team.blocks)
    pick(lead.with_name("agreement.csv"))
    press("Alt+Shift+E")
    with lead.with_name("agreement.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {(row["system"], row["metric"], row["slice"]): row["value"] for row in csv.DictReader(file)}
    assert float(rows["all", "f1", "all"]) == pytest.approx(58 / 99)

    # Ana and Ben differ twice in the second item, and once in the first.
    click_row(team.disputed, 1)
    adjudication = window.workspace.page("adjudicate")
    assert (window.workspace.current, window.session.item.key) == ("adjudicate", "1")
    accept(adjudication, "Shift+M")
    assert offers(adjudication) == [("1", "“flew” ORG", "cy"), ("X", "Nothing here", "ana, ben")]
    press("X")
    assert [detail for _, _, detail in offers(adjudication)] == ["ana", "ben", "cy", "nobody"]
    press("2", "Ctrl+Z")
    assert offers(adjudication)[0] == ("1", "“Lyon” LOC", "ana")
    press("1")
    assert window.session.item.key == "2"
    press("E", "]", "Return", "X")
    project = window.session.project
    assert work(project, "gold") == {
        "1": ["Mira Osei/PER", "Accra/LOC", "Lyon/LOC"],
        "2": ["Harbour Trust/ORG", "Tomas Lind/PER"],
        "3": ["Bergen/LOC"],
    }
    golds = [project.answer("news", "gold", item) for item in ids(project)[:2]]
    credits = [credits_of(gold)[span.id] for gold in golds for span in gold.spans]
    assert credits == ["ana, ben, cy", "ana, ben", "ana", "ana, ben, cy", "edited by tester"]

    dashboard = page(window, "dashboard")
    # The system has 3 right, of its 4 and the gold's 6.
    wait_until(lambda: any("tagger" in line and "60.00" in line for line in shown(dashboard.blocks)))
    assert window.session.layer == "tester"
    page(window, "adjudicate")
    press("G")
    assert (window.workspace.current, window.session.layer) == ("pane", "gold")


def test_three_annotators_take_chains_to_a_scored_system(open_window, lead, hand_out_to, merge_back):
    with news(lead, [STORY], "coref") as project:
        add_system(project, [chained(STORY, "Mira, Mira#2", "Lena, She, her")])
    window = open_window(lead)
    files = hand_out_to("ana", "ben", "cy")
    window.close()
    plans = {
        "ana": ("Mira, She, her, Mira#2", "Lena", "her dog, It"),
        "ben": ("Mira, Mira#2", "Lena, She, her", "dog, It"),
        "cy": ("Mira, Mira#2", "Lena, She, her", "her dog", "It"),
    }
    for name, chains in plans.items():
        laptop = open_window(files[name])
        for key, chain in zip("ASDF", chains, strict=False):
            for place, words in enumerate(chain.split(", ")):
                laptop.pane.view.select(at(STORY, words).pieces)
                press(key if place else "N")
        press("Return")
        laptop.close()

    window = open_window(lead)
    merge_back(*files.values())
    # Each has 7 mentions, and the pairs share 6, 7 and 6.
    assert any(line.startswith("Mention F1 | 90.48") for line in shown(measured(window).blocks))
    click(window.workspace.page("team").adjudicate)
    adjudication = window.workspace.page("adjudicate")
    accept(adjudication, "Shift+A")
    assert [title for _, title, _ in offers(adjudication)] == ["“her dog”", "“dog”", "Nothing here"]
    press("1")
    assert offers(adjudication) == [
        ("1", "“Lena”", "ben, cy"),
        ("2", "“Mira”", "ana"),
        ("X", "A new chain", "nobody"),
    ]
    assert adjudication.panel.cards[0].offer.context.startswith("Mira met [Lena] . She smiled")
    press("E")
    adjudication.view.select(at(STORY, "Lena").pieces)
    press("Return")
    assert offers(adjudication) == [("1", "“her dog”", "ana, ben"), ("X", "A new chain", "cy")]
    press("1")
    gold = window.session.project.answer("news", "gold", window.session.item.id)
    assert (chains_of(STORY, gold), gold.done) == (["Mira, Mira", "Lena, She, her", "her dog, It"], True)

    click(adjudication.scores)
    dashboard = window.workspace.page(window.workspace.current)
    # Precision is 1 throughout. Recall is 3/4 for MUC, 5/7 for B³ and 2/3 for CEAFe.
    conll = 100 * (6 / 7 + 5 / 6 + 4 / 5) / 3
    wait_until(lambda: any("tagger" in line and f"{conll:.2f}" in line for line in shown(dashboard.blocks)))


def test_two_blind_judges_make_one_ranking(open_window, lead, hand_out_to, merge_back):
    translations(lead, segments=2).close()
    window = open_window(lead)
    files = hand_out_to("ana", "ben")
    window.close()
    for name, path in files.items():
        laptop = open_window(path)
        while turn := laptop.pane.judging.current:
            assert not {turn.judgment.first, turn.judgment.second} & set(SYSTEMS)
            left, right = map(len, turn.texts)
            # Both like exclamation marks, but ben cannot tell two from three, nor ana one from two.
            unsure = min(left, right) == (6 if name == "ben" else 5) and abs(left - right) == 1
            press("T" if unsure else "Left" if left > right else "Right")
        laptop.close()

    window = open_window(lead)
    merge_back(*files.values())
    team = measured(window)
    # They agree on 1/3 of the pairs, where chance gives (2/3)² + (1/3)²: kappa is -1/2.
    assert "ana vs ben: Cohen's κ -0.500" in shown(team.blocks)
    click_row(team.disputed, 0)
    assert "slowriver or tallpine: ana prefers tallpine, ben ties them" in team.verdicts.text()
    ranking = page(window, "human")

    def ranked():
        tables = [block for block in ranking.blocks.blocks if isinstance(block, Listing)]
        return [cell for table in tables[:1] for row in table.table.rows for cell in row if cell in SYSTEMS]

    assert wait_until(ranked) == ["tallpine", "slowriver", "quickbrook"]


def test_a_conflict_is_shown_side_by_side_and_a_changed_item_is_flagged(open_window, lead):
    with news(lead, TEXTS[:1]) as project:
        ana = hand_out(project.store, "ana", lead.with_name("ana.evalstudio")).path
        annotate(ana, "ana", {1: ["Lyon/LOC"]})
        merge(project.store, ana)
    laptop = shutil.copy(ana, lead.with_name("laptop.evalstudio"))
    annotate(ana, "ana", {1: ["Accra/LOC", "Lyon/LOC"]})
    annotate(laptop, "ana", {1: ["Lyon/ORG"]})
    window = open_window(lead)
    project, adjudication = window.session.project, page(window, "adjudicate")
    press("Return")
    assert work(project, "gold") == {"1": ["Lyon/LOC"]}

    drop(page(window, "team"), ana, laptop)
    preview = dialog(MergeDialog)
    wait_until(preview.ok.isEnabled)
    assert "1 settled item will be flagged" in preview.outcome.text()
    click(preview.ok)
    dialog(ConflictDialog)
    press("2")
    assert (work(project, "ana"), open_dialogs()) == ({"1": ["Lyon/ORG"]}, [])
    page(window, "adjudicate")
    assert adjudication.heading.warning.text().startswith("ana changed this")
    assert offers(adjudication)[0] == ("1", "“Lyon” ORG", "ana")
    press("1")
    assert work(project, "gold") == {"1": ["Lyon/ORG"]}
    assert list(project.statuses("news", "gold").values()) == [Status.DONE]
    press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert work(project, "ana") == work(project, "gold") == {"1": ["Lyon/LOC"]}


def test_a_file_from_another_project_is_refused_in_the_preview(open_window, lead, pick):
    news(lead).close()
    news(lead.with_name("thesis.evalstudio")).close()
    open_window(lead)
    pick(lead.with_name("thesis.evalstudio"))
    press("Ctrl+Shift+U")
    preview = dialog(MergeDialog)
    assert "another project, 'thesis'" in wait_until(preview.problem.text)
    assert not preview.ok.isEnabled()
    press("Esc")
    with Project(lead) as project:
        assert project.store.history.undo_description() == "Set up"


def test_leaving_someone_out_ends_a_dispute_and_a_later_edit_is_announced(open_window, lead):
    with news(lead, TEXTS[:1]) as project:
        for name, label in (("ana", "LOC"), ("ben", "LOC"), ("cy", "ORG")):
            project.put_answer("news", name, ids(project)[0], marked(TEXTS[0], f"Lyon/{label}"))
    window = open_window(lead)
    project, adjudication, notices = window.session.project, page(window, "adjudicate"), []
    assert len(adjudication.work.open) == 1
    press("Alt+Shift+W")
    people = dialog(PeopleDialog).people
    people.toggle(next(title for title in people.checked if title.startswith("cy ·")))
    press("Return", "Return")
    assert project.answer("news", "gold", ids(project)[0]).decisions[0].supporters == ("ana", "ben")
    window.session.noticed.connect(notices.append)
    window.session.open_item(ids(project)[0], layer="ana")
    window.pane.view.select(at(TEXTS[0], "Accra").pieces)
    press("L")
    assert list(project.statuses("news", "gold").values()) == [Status.FLAGGED]
    assert "flagged in gold" in notices[-1]


def test_a_judges_two_copies_are_united_with_one_key(open_window, lead):
    with translations(lead, segments=2) as project:
        home = hand_out(project.store, "ana", lead.with_name("home.evalstudio")).path
        office = shutil.copy(home, lead.with_name("office.evalstudio"))
        for number, path in enumerate((home, office), 1):
            rated = Answer(judgments=(Judgment(Protocol.LIKERT, f"Anonymous {number}", value=number),))
            annotate(path, "ana", {1: rated, 2: rated}, "mt")
        merge(project.store, [home, office])
    project = open_window(lead).session.project
    press("Alt+Shift+V")
    assert dialog(ConflictDialog).ok.text() == "Keep all verdicts, in 2 such items"
    press("Return")
    assert [sorted(j.value for j in one.judgments) for one in project.answers("mt", "ana").values()] == [
        [1, 2]
    ] * 2
    assert open_dialogs() == []


def test_a_table_of_ratings_is_measured_without_a_project(open_window, tmp_path, pick):
    (table := tmp_path / "ratings.csv").write_text("item,A,B,C\ns1,1,1,4\ns2,2,4,1\ns3,4,4,1\ns4,1,2,2\n")
    open_window()
    pick(table)
    press("Alt+Shift+G")
    ratings = dialog(RatingsDialog)
    assert wait_until(lambda: ratings.agreement).annotators == ["A", "B", "C"]
    assert len(ratings.map.spots) == 6
    type_text("1-4")
    ratings.raters.toggle("C")
    wait_until(lambda: ratings.agreement)
    pick(table)
    asked = answer_next_question(ratings, replace=False)
    click(ratings.ok)
    assert asked == [f"Replace {table.name}?"]
    assert table.read_text().startswith("item,A")
    pick(tmp_path / "agreement.csv")
    click(ratings.ok)
    with (tmp_path / "agreement.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {(row["system"], row["metric"]): row["value"] for row in csv.DictReader(file)}
    # A and B are 0, 2, 0 and 1 apart. Their 16 chance pairings are 7, 5, 5 and 7 apart in all: 24.
    assert float(rows["A vs B", "cohen_kappa_linear"]) == pytest.approx(1 - (3 / 4) / (24 / 16))
    press("Esc")


def test_the_window_asks_which_columns_are_raters(open_window, tmp_path, pick):
    (table := tmp_path / "ratings.csv").write_text("item,A,B,seconds\ns1,1,1,30\ns2,2,4,95\ns3,4,4,12\n")
    open_window()
    pick(table)
    press("Alt+Shift+G")
    ratings = dialog(RatingsDialog)
    wait_until(ratings.question.isVisible)
    click(find_button(ratings.question, "A, B"))
    assert wait_until(lambda: ratings.agreement).annotators == ["A", "B"]
    ratings.columns.choices[3].choose("raters")
    assert wait_until(lambda: ratings.agreement).annotators == ["A", "B", "seconds"]
    press("Esc")


@pytest.mark.parametrize("read_here", [store_reader.READ_HERE, 0])
def test_a_judge_s_progress_is_counted_in_verdicts(open_window, tmp_path, monkeypatch, read_here):
    with Project(build(tmp_path / "p.evalstudio")) as project:
        judging = JudgingSession(project.store, "de", "ana")
        for _ in range(10):
            judging.prefer(Outcome.FIRST)
    monkeypatch.setattr(store_reader, "READ_HERE", read_here)
    team = open_window(tmp_path / "p.evalstudio").tab("team")
    wait_until(lambda: team.blocks.blocks[1:])
    table = team.blocks.blocks[0].table
    # Twelve segments have three pairs each.
    assert dict(zip(table.columns, table.rows[0], strict=True)) == {
        "Annotator": "ana",
        "Share": 12,
        "Judgments": 10,
        "To go": 26,
        "Time": 0.0,
    }


def test_relations_and_fields_are_decided_by_the_same_keys(open_window, lead):
    with news(lead, TEXTS[1:2]) as project:
        for name, trust, label, tone in (
            ("ana", "Harbour Trust", "employs", "calm"),
            ("ben", "The Harbour Trust", "owns", "glad"),
        ):
            answer = marked(TEXTS[1], f"{trust}/ORG", "Tomas Lind/PER")
            relation = Relation(*(span.id for span in answer.spans), label)
            answer = replace(answer, relations=(relation,), field_values=(FieldValue("tone", tone),))
            project.put_answer("news", name, ids(project)[0], answer)
    window = open_window(lead)
    adjudication = page(window, "adjudicate")
    press("2")
    assert offers(adjudication) == [
        ("1", "employs: “Harbour Trust” → “Tomas Lind”", "ana"),
        ("2", "owns: “Harbour Trust” → “Tomas Lind”", "ben"),
        ("X", "No relation", "nobody"),
    ]
    assert [arc.caption for arc in adjudication.view.arcs] == ["1: employs · ana", "2: owns · ben"]
    press("1")
    assert [(arc.caption, arc.style.name) for arc in adjudication.view.arcs] == [
        ("owns · ben", "STRUCK"),
        ("employs", "SOLID"),
    ]
    assert [title for _, title, _ in offers(adjudication)] == ["calm", "glad", "No value"]
    assert adjudication.panel.hint.text() == "tone"
    press("X")
    project = window.session.project
    gold = project.answer("news", "gold", ids(project)[0])
    assert (gold.done, gold.field_values) == (True, ())
    assert gold.relations == (Relation(*(span.id for span in gold.spans), "employs"),)
    adjudication.commands["open"].trigger()
    press(")", "Del")
    gold = project.answer("news", "gold", ids(project)[0])
    assert (gold.relations, sorted(r.label for r in gold.rejected_relations)) == ((), ["employs", "owns"])
