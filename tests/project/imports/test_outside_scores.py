"""Outside scores, from their files to the leaderboard. Expected values are means worked out by hand."""

import json
from dataclasses import replace

import pytest

import evalstudio
from evalstudio.core.errors import InputError, Question
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.importing import apply_import, plan_import
from evalstudio.project.views.figures import metrics_listing
from evalstudio.project.views.query import Query
from evalstudio.values import Answer, Dataset, Item, Layer, Role, Span
from tests.project.viewing import cache_of, content_of, options_of

SOURCES = ["One cat.", "Two\ndogs.", "Three birds.", "Four fish."]
TEXTS = {
    "ref": ["Eine Katze.", "Zwei Hunde.", "Drei Vögel.", "Vier Fische."],
    "A": ["Eine Katze.", "Zwei\u2028Hund.", "Drei Vogel.", "Vier Fisch."],
    "B/2": ["Eine Katze.", "Zwei Hunden.", "3 Vögel.", "4 Fische."],
}
SCORES = {"A": [1, 2, 3, 6], "B/2": [1, 1, 2, 4]}
MEANS = {"A": 3, "B/2": 2}


def make(path, keys="1234"):
    project = evalstudio.create(path)
    project.add_dataset(Dataset("d", "translation"))
    items = project.add_items("d", list(map(Item, SOURCES, keys)))
    for name, texts in TEXTS.items():
        project.add_layer("d", Layer(name, Role.GOLD if name == "ref" else Role.SYSTEM))
        project.put_answers("d", name, {i.id: Answer(texts=(t,)) for i, t in zip(items, texts, strict=True)})
    return project


@pytest.fixture
def project(tmp_path):
    with make(tmp_path / "p.evalstudio") as project:
        yield project


def bring(project, text, name="scores.csv", role="metric", **options):
    path = project.path.with_name(name)
    path.write_text(text, encoding="utf-8")
    plan = plan_import(project.store, [Source(path, ReadOptions.of(role=role, **options))], dataset="d")
    apply_import(project.store, plan)
    return " ".join(plan.notes)


def long_table(header="system,segment,comet", first=1, without=()):
    rows = [
        f"{system},{number},{value}"
        for system, values in SCORES.items()
        for number, value in enumerate(values, first)
        if (system, number) not in without
    ]
    return "\n".join([header, *rows])


def means(project, metric="comet"):
    rows = project.score("d", metrics=[metric])
    return dict(zip(rows.system, rows.value, strict=True))


def of_items(project, metric="comet"):
    rows = project.table("d", "items")
    return {system: list(rows[rows.system == system][metric]) for system in SCORES}


def edit(project, layer, index, text):
    item = project.items("d")[index].id
    project.put_answer("d", layer, item, replace(project.answer("d", layer, item), texts=(text,)))


@pytest.mark.parametrize(
    "text",
    [
        long_table(),
        long_table(first=0),
        "system;comet\n" + "".join(f"{s};{v},0\n" for s in SCORES for v in SCORES[s]),
        "sys\tid\tmetric\tvalue\n"
        + "".join(f"{s}\t{n + 1}.0\tcomet\t{SCORES[s][n]}\n" for n in (3, 0, 2, 1) for s in SCORES),
        "segment,A,b/2\n1,1,1\n2,2,1\n3,3,2\n4,6,4",
        ",system,doc_id,comet\n"
        + "".join(f"{n},{s},7,{v}\n" for s in SCORES for n, v in enumerate(SCORES[s])),
    ],
    ids=["long", "from 0", "in order", "row for each score", "wide", "DataFrame"],
)
def test_any_table_gives_the_same_scores(project, text):
    bring(project, text, "comet.csv")
    assert of_items(project) == SCORES
    assert means(project) == MEANS
    assert set(project.score("d").metric) == {"bleu", "chrf", "chrf++", "exact_match", "comet"}


def test_a_bare_column_belongs_to_the_system_that_its_file_or_the_user_names(project):
    bring(project, "1\n2\n3\n6\n", "comet.A.txt", metric_name="comet")
    with pytest.raises(Question, match="Which system"):
        bring(project, "1\n1\n2\n4\n", "comet.txt")
    bring(project, "1\n1\n2\n4\n", "comet.txt", layer="B/2")
    assert of_items(project) == SCORES
    with pytest.raises(InputError, match="3 scores in a row, but the dataset has 4 segments"):
        bring(project, "1\n\n2\n4\n", "comet.txt", layer="B/2")


def test_numbers_that_could_count_from_0_or_1_are_asked_about(project):
    text = "system,segment,comet\nA,1,5\nA,2,7"
    with pytest.raises(Question, match="--segments from-0"):
        bring(project, text)
    bring(project, text, segments="from-0")
    assert of_items(project)["A"][1:3] == [5, 7]


def test_ids_under_an_unknown_header_are_not_passed_over_for_the_order_of_the_rows(project):
    text = "made_by,uid,comet\nA,4,6.0\nA,3,3.0\nA,2,2.0\nA,1,1.0"
    with pytest.raises(Question, match="--column segment=uid"):
        bring(project, text)
    bring(project, text, columns={"segment": "uid"})
    assert of_items(project)["A"] == SCORES["A"]


def test_ids_that_are_numbers_in_another_order_are_asked_about(tmp_path):
    with make(tmp_path / "p.evalstudio", "2143") as project:
        with pytest.raises(Question, match="--segments ids"):
            bring(project, long_table())
        bring(project, long_table(), segments="ids")
        assert of_items(project)["A"] == [2, 1, 6, 3]


def test_texts_settle_the_numbering_and_rows_with_other_texts_are_left_out(project):
    notes = bring(project, "system,segment,mt,comet\nA,2,Drei Vogel.,5\nA,3,Vier Fisch.,7\nA,1,Other.,9")
    assert of_items(project)["A"][2:] == [5, 7]
    assert "the output differs from the system's: 1" in notes
    assert means(project)["A"] == 6


@pytest.mark.parametrize("name", ["judge", "neg_ter", "comet_error"])
def test_the_direction_of_an_unknown_metric_is_asked_for_and_kept(project, name):
    text = long_table(f"system,segment,{name}")
    with pytest.raises(Question, match=f"--better {name}=lower"):
        bring(project, text)
    project.import_files(
        project.path.with_name("scores.csv"), dataset="d", role="metric", better=f"{name}=lower"
    )
    assert project.score("d", metrics=[name]).attrs["verdicts"][0].startswith("B/2 is ahead of A by 1.00")
    assert "lower is better" in bring(project, text)
    bring(project, f"system,{name}\nA,1\nA,2\nA,3\nA,6", better="higher")
    assert project.score("d", metrics=[name]).attrs["verdicts"][0].startswith("A is ahead of B/2")


def test_a_negated_error_rate_is_asked_about(project):
    with pytest.raises(Question, match="higher or a lower"):
        bring(project, "system,metricx\nA,-1\nA,-2\nA,-3\nA,0")


def test_a_column_cannot_pass_for_a_built_in_metric(project):
    with pytest.raises(Question, match="--metric-name BLEU=outside_BLEU"):
        bring(project, long_table("system,segment,BLEU"))
    bring(project, long_table("system,segment,BLEU"), metric_name="BLEU=outside_BLEU")
    assert means(project, "outside_BLEU") == MEANS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (long_table() + "\nA,2,9", "line 10: A has a second, different score for the segment '2'"),
        (long_table().replace("A,3,3", "A,3,oops"), "line 4: 'oops' in the column 'comet' is not a number"),
        (long_table().replace("A,", "X,").replace("B/2", "Y"), "None of its systems is in the dataset: X, Y"),
        ("system,segment,comet\nA,s1,3", "no segment 's1'"),
    ],
)
def test_a_bad_file_says_where_and_why(project, text, message):
    with pytest.raises(InputError, match=message):
        bring(project, text)


def test_a_system_that_lacks_its_worst_segment_is_compared_on_the_shared_ones(project):
    assert "without a score for comet: 1 of B/2" in bring(project, long_table(without=[("B/2", 1)]))
    rows = project.score("d", metrics=["comet", "chrf"])
    comet = rows[rows.metric == "comet"].set_index("system")
    assert (comet.n.to_dict(), comet.value["B/2"]) == ({"A": 4, "B/2": 3}, pytest.approx(7 / 3))
    assert ["partial:3/4" in signature for signature in rows.signature] == [False, False, True, False]
    assert "comet has no score for 1 segment of B/2" in " ".join(rows.attrs["notes"])
    difference = project.compare("d").difference("A", "B/2", "comet")
    assert (difference.value, difference.n) == (pytest.approx(11 / 3 - 7 / 3), 3)
    verdict = project.score("d", metrics=["comet"]).attrs["verdicts"][0]
    assert "On the 3 segments that both have done, A is ahead of B/2 (partial) by 1.33" in verdict


def test_scores_of_changed_texts_are_not_used_until_the_change_is_undone(project):
    bring(project, long_table())
    edit(project, "A", 3, "Vier Fische.")
    assert means(project) == {"A": 2, "B/2": 2}
    assert "1 scored when the texts were different" in " ".join(project.score("d").attrs["notes"])
    project.undo()
    assert means(project) == MEANS
    edit(project, "ref", 0, "Ein Kater.")
    assert means(project) == pytest.approx({"A": 11 / 3, "B/2": 7 / 3})
    project.undo()
    project.replace_item(project.items("d")[3].id, Item("Five fish.", "4"))
    assert means(project) == pytest.approx({"A": 2, "B/2": 4 / 3})


def test_a_second_reference_and_a_system_imported_again_keep_the_scores(project):
    bring(project, long_table())
    bring(project, "a\nb\nc\nd\n", "refB.txt", role="gold")
    bring(project, "Eine Katze.\nZwei Hunden.\n3 Vögel.\nNeu.\n", "b.txt", role="system", layer="B/2")
    assert means(project) == pytest.approx({"A": 3, "B/2": 4 / 3})


def test_an_open_dashboard_follows_an_import_and_its_undoing(project):
    cache = cache_of(project, "d")
    assert "comet" not in options_of(cache).metrics
    bring(project, long_table(without=[("B/2", 1)]))
    assert "comet" in options_of(cache).metrics
    blocks = content_of(cache, Query("duel", metric="comet")).blocks
    assert blocks[0].text.startswith("A is ahead of B/2 by 1.33")
    assert blocks[1].text == "They are compared on the 3 segments that both have done."
    for view in options_of(cache).views:
        assert content_of(cache, Query(view, metric="comet")).blocks
    project.undo()
    assert "comet" not in options_of(cache).metrics


def test_outside_scores_need_no_gold(project):
    project.remove_layer("d", "ref")
    bring(project, long_table())
    assert list(project.score("d").value) == [3, 2]


def test_they_score_any_task(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        ids = [item.id for item in project.add_items("d", [Item("Ana came", "x"), Item("Bo left", "y")])]
        for layer in (Layer("gold", Role.GOLD), Layer("tagger", Role.SYSTEM)):
            project.add_layer("d", layer)
            project.put_answers("d", layer.name, {n: Answer(spans=(Span(0, 2, "PER"),)) for n in ids})
        bring(project, "id,judge\ny,4\nx,1", better="higher")
        assert means(project, "judge") == {"tagger": 2.5}
        answer = project.answer("d", "tagger", ids[0])
        project.put_answer("d", "tagger", ids[0], answer.with_spans([Span(4, 8, "ORG")]))
        assert means(project, "judge") == {"tagger": 4}


def test_a_hand_out_holds_none(project, tmp_path):
    bring(project, long_table("system,segment,secretmetric"), better="higher")
    project.hand_out("ana", tmp_path / "ana.evalstudio", "d")
    content = (tmp_path / "ana.evalstudio").read_bytes()
    assert b"Drei Vogel." in content
    assert b"secretmetric" not in content


def test_a_metric_is_removed_in_one_step(project):
    bring(project, long_table())
    assert project.outside_metrics("d").to_numpy().tolist() == [["comet", "higher", 2, 8]]
    project.remove_outside_metric("d", "comet")
    assert "comet" not in set(project.score("d").metric)
    project.undo()
    assert means(project) == MEANS


@pytest.fixture
def exported(project, tmp_path):
    """Each exported file's lines, read as comet-score reads them."""
    project.export("d", tmp_path / "comet", format="comet")
    files = {}
    for path in (tmp_path / "comet").iterdir():
        with path.open(encoding="utf-8") as file:
            files[path.name] = [line.strip() for line in file]
    return files


@pytest.mark.parametrize("part", [{"where": {"length": "0-4"}}, {"split": "80/10/10"}, {"finished": True}])
def test_comets_files_are_not_passed_off_as_a_part_of_the_dataset(project, tmp_path, part):
    with pytest.raises(InputError, match="hold every segment"):
        project.export("d", tmp_path / "comet", format="comet", **part)
    assert not (tmp_path / "comet").exists()


OUTPUTS = {"system.A.txt": "A", "system.B_2.txt": "B/2"}


def test_the_round_trip_through_comets_json(project, exported):
    assert exported["source.txt"][1] == "Two dogs."
    texts = {
        n: zip(exported["source.txt"], exported[n], exported["reference.txt"], strict=True) for n in OUTPUTS
    }
    data = {
        name: [
            {"src": src, "mt": mt, "ref": ref, "COMET": value}
            for (src, mt, ref), value in zip(texts[name], SCORES[system], strict=True)
        ]
        for name, system in OUTPUTS.items()
    }
    edit(project, "A", 3, "Changed since.")
    bring(project, json.dumps(data, indent=4, ensure_ascii=False), "scores.json", role=None)
    assert means(project, "COMET") == {"A": 2, "B/2": 2}


def test_the_round_trip_through_what_comet_prints(project, exported):
    lines = [
        f"out/{name}\tSegment {n}\tscore: {SCORES[s][n]:.4f}" for n in range(4) for name, s in OUTPUTS.items()
    ]
    totals = [f"out/{name}\tscore: 2.0000" for name in OUTPUTS]
    bring(project, "\n".join(["Seed set to 1", *lines, *totals]), "comet.log", role=None)
    assert of_items(project, "COMET") == SCORES
    with pytest.raises(InputError, match=r"Segment 1 of out/system\.A\.txt stands where segment 0 should"):
        bring(project, "\n".join(lines[2:]), "comet.log")


@pytest.mark.parametrize("dropped", [(), ("system", "segment")])
def test_the_round_trip_through_metricx(project, exported, dropped):
    records = [json.loads(line) for line in exported["metricx.jsonl"]]
    for record in records:
        record["prediction"] = float(SCORES[record["system"]][int(record["segment"]) - 1])
        for key in dropped:
            del record[key]
    bring(project, "\n".join(map(json.dumps, records)), "out.jsonl", role=None)
    assert of_items(project, "MetricX") == SCORES
    assert project.score("d", metrics=["MetricX"]).attrs["verdicts"][0].startswith("B/2 is ahead")


def test_one_systems_predictions_do_not_pass_to_another_that_shares_an_output(project):
    pairs = zip(SOURCES, TEXTS["A"], SCORES["A"], strict=True)
    records = [{"source": s, "hypothesis": t, "reference": "", "prediction": float(v)} for s, t, v in pairs]
    bring(project, "\n".join(map(json.dumps, records)), "out.jsonl")
    edit(project, "ref", 0, "A metric that saw no reference is not outdated by this.")
    assert list(project.score("d", metrics=["MetricX"]).n) == [4, 0]


def test_the_files_of_mt_metrics_eval(project):
    text = "A\t-1\nA\tNone\nA\t-3\nA\t-5\n" + "B/2 -2\n" * 4 + "other\t0\n" * 4
    assert "no such system: other" in bring(project, text, "MetricX-24-refA.seg.score", role=None)
    rows = project.score("d", metrics=["MetricX-24-refA"])
    assert (list(rows.value), list(rows.n)) == ([-3, -2], [3, 4])
    assert "better:higher" in rows.signature[0]
    with pytest.raises(InputError, match=r"Import BLEU-refA\.seg\.score instead"):
        bring(project, "A\t30\n", "BLEU-refA.sys.score")


@pytest.mark.parametrize("text", [long_table(), "Segment,A,b/2\n1,1,1\n2,2,1\n3,3,2\n4,6,4"])
def test_a_table_of_numbers_for_known_systems_needs_no_role(project, text):
    bring(project, text, "comet.csv", role=None)
    assert means(project) == MEANS


def test_a_table_with_translations_is_not_taken_for_scores(project):
    bring(project, "id,system,translation,comet\n1,A,Eine Katze.,1\n1,C,Ein Kater.,2", role=None)
    assert "C" in [layer.name for layer in project.layers("d")]
    assert not len(project.outside_metrics("d"))


def test_a_gap_in_an_outside_metric_makes_no_other_metric_partial(project):
    bring(project, long_table(without=[("A", 2)]))
    comparison = project.compare("d")
    table = metrics_listing(comparison.rows(), comparison.metrics, lambda score: None).table
    assert list(table.columns) == ["Metric", "A", "B/2"]
    assert [row[0] for row in table.rows if "partial" in row[0]] == ["comet (partial)"]


def test_evaluate_takes_scores_without_a_project(tmp_path, cli):
    for name, text in {"ref.de": "a\nb\n", "A.de": "a\nc\n", "s.csv": "system,judge\nA,1\nA,4\n"}.items():
        (tmp_path / name).write_text(text)
    files = ["--gold", tmp_path / "ref.de", "--system", tmp_path / "A.de", "--scores", tmp_path / "s.csv"]
    result = cli("evaluate", "translation", *files, "--better=lower", "--metric=judge", "--json")
    assert [(row["value"], "better:lower" in row["signature"]) for row in json.loads(result.stdout)] == [
        (2.5, True)
    ]
