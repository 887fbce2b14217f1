"""Rounds: what is dealt, how evenly, and what the project remembers of it."""

import csv
import json
import shutil
import sqlite3
from collections import Counter
from dataclasses import replace

import pytest

from evalstudio import InputError, Project
from evalstudio.core.items import Item
from evalstudio.project.teamwork.dealing import WorkUnit, deal
from evalstudio.project.teamwork.dividing import Division, divide, word_count
from evalstudio.project.teamwork.handing_out import hand_out_share
from tests.released import format_1
from tests.team import annotate, ids, news

PEOPLE = ["ana", "ben"]


@pytest.fixture
def project(tmp_path):
    with news(tmp_path / "p.evalstudio", [f"Mira met Lena {number}" for number in range(40)]) as made:
        yield made


def keys(path, dataset="news"):
    with Project(path) as copy:
        return [item.key for item in copy.items(dataset)]


def dealt(project, folder, **choices):
    return [set(keys(one.path)) for one in project.hand_out_shares(PEOPLE, folder, **choices)]


def test_a_second_round_deals_what_nobody_has_with_new_overlap(project, tmp_path):
    first = dealt(project, tmp_path, overlap=0.2, count=10)
    second = dealt(project, tmp_path, overlap=0.2)
    assert first[0] | first[1] == {str(n) for n in range(1, 11)}
    assert second[0] | second[1] == {str(n) for n in range(11, 41)}
    assert [len(ana & ben) for ana, ben in (first, second)] == [2, 6]
    assert (tmp_path / "p-ana-round-2.evalstudio").exists()
    with pytest.raises(InputError, match="Somebody has every one"):
        project.hand_out_shares(PEOPLE, tmp_path, count=5)


def test_the_larger_share_does_not_go_to_the_same_person_in_every_round(project, tmp_path):
    rounds = [dealt(project, tmp_path, overlap=0, count=5) for _ in range(2)]
    assert [list(map(len, shares)) for shares in rounds] == [[3, 2], [2, 3]]


def test_the_preview_is_what_is_written(project, tmp_path):
    choices = {"overlap": 0.25, "count": 12, "sample": True, "seed": 4}
    planned = project.preview_shares(PEOPLE, **choices)
    assert sorted((share.size, share.words, share.common) for share in planned) == [(7, 28, 3), (8, 32, 3)]
    written = project.hand_out_shares(PEOPLE, tmp_path, **choices)
    expected = [[project.item(item).key for item in share.items["news"]] for share in planned]
    assert [keys(one.path) for one in written] == expected
    assert max(map(int, expected[0] + expected[1])) > 12


def test_shares_are_balanced_by_length_and_domain_and_keep_documents():
    items = [
        Item("word " * (5 + 7 * (doc % 9)), meta={"document": f"d{doc}", "Domain": "abc"[doc // 30]}, id=n)
        for n, doc in enumerate((doc for doc in range(90) for _ in range(1 + doc % 4)), 1)
    ]
    shares = [[items[n - 1] for n in share] for share in divide(items, 3, Division(0))]
    documents = [{item.meta["document"] for item in share} for share in shares]
    assert sum(map(len, documents)) == 90
    for domains in ("abc", "a", "b", "c"):
        words = [sum(word_count(i) for i in share if i.meta["Domain"] in domains) for share in shares]
        assert max(words) / min(words) < 1.05
    for share in shares:
        assert {item.meta["Domain"] for item in share[: len(share) // 4]} == set("abc")
    assert (
        divide(items, 3, Division(0))
        == divide(items, 3, Division(0))
        != divide(items, 3, Division(0, seed=1))
    )


def test_one_long_document_is_split_unless_it_is_to_stay_together():
    items = [Item("x", meta={"document": "novel"}, id=n) for n in range(1, 11)]
    assert list(map(len, divide(items, 2, Division(0)))) == [5, 5]
    assert sorted(map(len, divide(items, 2, Division(0, "document")))) == [0, 10]


def test_people_who_stop_early_still_share_items():
    shares = deal([WorkUnit((n,)) for n in range(300)], 3, 0.1)
    starts = Counter(unit for person in range(3) for unit in shares.queue(person)[:10])
    assert Counter(starts.values()) == {3: 5, 1: 15}


def test_words_are_counted_in_scripts_without_spaces():
    assert [word_count(Item(text)) for text in ("a b ,  c .", "née à Köln", "我爱你 2024")] == [3, 3, 4]


def test_a_corrected_text_keeps_its_person_and_place(project, tmp_path):
    dealt(project, tmp_path, overlap=0)
    before = project.rounds("news")[0].shares[0].items
    new = project.replace_item(before[3], replace(project.item(before[3]), text="Corrected"))
    assert project.rounds("news")[0].shares[0].items == (*before[:3], new.id, *before[4:])
    project.undo()
    assert project.rounds("news")[0].shares[0].items == before


def test_a_lost_file_is_written_again_as_it_was(project, tmp_path):
    ana, _ = project.hand_out_shares(PEOPLE, tmp_path, overlap=0.2, suggestions=False)
    before = project.rounds("news")
    again = project.hand_out_again("ana", tmp_path / "again.evalstudio", "news", 1)
    assert (keys(again.path), project.rounds("news")) == (keys(ana.path), before)
    with Project(again.path) as copy:
        assert (copy.dataset("news").settings["suggestions"], copy.rounds("news")) == ("no", [])
    with pytest.raises(InputError, match="cy has no share of round 1"):
        project.hand_out_again("cy", tmp_path / "cy.evalstudio", "news", 1)


def test_withdrawing_frees_all_but_merged_work_and_undoes(project, tmp_path):
    ana, _ = project.hand_out_shares(PEOPLE, tmp_path, overlap=0)
    annotate(ana.path, "ana", {(done := keys(ana.path)[0]): ["Mira/PER"]})
    project.merge(ana.path)
    assert project.withdraw_round("news", 1, "ben") == 20
    assert [person.items for person in project.workloads()] == [20, 0]
    project.undo()
    assert project.withdraw_round("news", 1) == 39
    assert set.union(*dealt(project, tmp_path)) == set(keys(project.path)) - {done}


def test_a_failed_round_leaves_no_file_and_no_record(project, tmp_path):
    def stop_at_the_second(done, total, doing):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(InputError, match="too long"):
        project.hand_out_shares(["ana", "b" * 300], tmp_path / "out")
    with pytest.raises(KeyboardInterrupt):
        project.hand_out_shares(PEOPLE, tmp_path / "out", progress=stop_at_the_second)
    assert (list((tmp_path / "out").iterdir()), project.rounds("news")) == ([], [])


def test_rounds_made_in_a_plain_copy_merge_once(project, tmp_path):
    with Project(shutil.copy(project.path, tmp_path / "laptop.evalstudio")) as laptop:
        dealt(laptop, tmp_path / "out", overlap=0, count=10)
        theirs = laptop.rounds("news")
    for _ in range(2):
        project.merge(laptop.path)
        assert project.rounds("news") == theirs


@pytest.mark.parametrize("on_laptop", [1, 2])
def test_shares_handed_out_one_by_one_go_on_after_a_merge(project, tmp_path, on_laptop):
    """The round begins in the copy, or has begun before the copy was made."""

    def give(source, part):
        path = tmp_path / f"{part}.evalstudio"
        hand_out_share(source.store, f"p{part}", path, "news", (part, 3), Division(0.1))
        return set(keys(path))

    shares = [give(project, part) for part in range(on_laptop - 1)]
    with Project(shutil.copy(project.path, tmp_path / "laptop.evalstudio")) as laptop:
        shares.append(give(laptop, on_laptop - 1))
    project.merge(laptop.path)
    assert not project.merge(laptop.path).changed
    shares += [give(project, part) for part in range(on_laptop, 3)]
    # 4 of the 40 items are common, and the other 36 go to three people.
    assert [len(share) for share in shares] == [16, 16, 16]
    assert (len(set.union(*shares)), len(set.intersection(*shares))) == (40, 4)
    (only,) = project.store.shares.rounds("news")
    assert [share.annotator for share in only.shares] == ["p0", "p1", "p2"]


def test_agreement_is_measured_round_by_round(project, tmp_path):
    for second in ("Lena/PER", "Lena/LOC"):
        ana, ben = project.hand_out_shares(PEOPLE, tmp_path, count=2)
        annotate(ana.path, "ana", dict.fromkeys(keys(ana.path), ("Mira/PER", "Lena/PER")))
        annotate(ben.path, "ben", dict.fromkeys(keys(ben.path), ("Mira/PER", second)))
        project.merge([ana.path, ben.path])
    project.withdraw_round("news", 1)
    values = [
        project.agree(round=n, metrics="f1").query("slice == 'all'").value.iloc[0] for n in (1, 2, None)
    ]
    assert values == [1, 0.5, 0.75]


def test_the_command_line_chooses_lists_and_withdraws(cli, project, tmp_path):
    project.add_items("news", [Item("Later", meta={"genre": genre}) for genre in ("law", "law", "sport")])
    both = ("handout", project.path, "--annotator", "ana", "--annotator", "ben", "-o", tmp_path)
    cli(*both, "--where", "genre=law", "--overlap", "0")
    cli(*both, "--next", "4", "--overlap", "50%")
    cli("handout", project.path, "--annotator", "ana", "--again", "2", "-o", tmp_path / "again.evalstudio")
    assert keys(tmp_path / "again.evalstudio") == keys(tmp_path / "p-ana-round-2.evalstudio")
    cli("rounds", project.path, "-o", tmp_path / "who.csv")
    rows = list(csv.DictReader((tmp_path / "who.csv").read_text("utf-8-sig").splitlines()))
    assert {(row["round"], row["item"]) for row in rows} == {
        ("1", "41"),
        ("1", "42"),
        *(("2", n) for n in "1234"),
    }
    assert "frees 4 items" in cli("rounds", project.path, "--withdraw", "2").stderr


def test_the_shares_of_format_1_become_round_1(tmp_path):
    with Project(shutil.copy(format_1.FILE, tmp_path)) as old:
        (first,) = old.rounds("ner")
        assert [(s.annotator, s.items) for s in first.shares] == [("visitor", tuple(ids(old, "ner")))]


def test_shares_begun_in_format_1_are_continued(cli, tmp_path):
    path = shutil.copy(format_1.FILE, tmp_path)
    sql = sqlite3.connect(path)
    with sql:
        # As `--share 1/2` left it: format 1 gave out runs of neighbouring items.
        name, cell = sql.execute("SELECT * FROM properties WHERE value LIKE '[%,%]'").fetchone()
        sql.execute(
            "UPDATE properties SET value = ? WHERE name = ?", (json.dumps(json.loads(cell)[:1]), name)
        )
    sql.close()
    cli(
        "handout",
        path,
        "--dataset",
        "ner",
        "--annotator",
        "ben",
        "--share",
        "2/2",
        "-o",
        tmp_path / "b.evalstudio",
    )
    with Project(path) as old:
        (first,) = old.rounds("ner")
        assert [list(share.items) for share in first.shares] == [[item] for item in ids(old, "ner")]
