import json
from itertools import permutations

import pytest

import evalstudio
from evalstudio.formats.files.text_lists import text_list
from evalstudio.metrics.short_answers import compare_answer


@pytest.mark.parametrize(
    ("accepted", "given", "expected"),
    [
        (["Paris", "the capital"], "Paris", (True, True, 1)),
        (["Paris"], "Paris ", (False, True, 1)),
        (["U.S.A."], "“usa”", (False, True, 1)),
        (["Straße"], "STRASSE!", (False, True, 1)),
        (["café"], "cafe\u0301", (True, True, 1)),
        (["café"], "cafe", (False, False, 0)),
        (["well-known"], "well  known", (False, True, 1)),
        (["1,000,000"], "１000000.", (False, True, 1)),
        (["3.5"], "35", (False, False, 0)),
        (["-5"], "5", (False, False, 0)),
        (["1 2"], "12", (False, False, 0)),
        (["C#"], "C", (False, False, 0)),
        (["?"], "!", (False, False, 0)),
        (["?"], "", (False, False, 0)),
        ([""], "", (True, True, 1)),
        (["the Nile", "Nile river delta"], "Nile", (False, False, 2 / 3)),
        (["to be or not to be"], "to to to", (False, False, 2 * 2 / 9)),
        (["北京市"], "北京", (False, False, 2 * 2 / 5)),
    ],
)
def test_worked_comparisons(accepted, given, expected):
    assert compare_answer(accepted, given) == pytest.approx(expected)


@pytest.mark.parametrize(
    "different",
    [
        "10²|102",
        "10⁻³|10-3",
        "1½|11/2",
        "10₂|102",
        "A-|A",
        "A+|A-|A*",
        "Rh-|Rh",
        "x*y|x/y|x-y|xy",
        "width*height|width/height",
        "-x|x",
        "–5|5",
        "5!|5",
        "(a+b)*c|a+b*c",
        "[0,1)|(0,1)",
        "f'(x)|f(x)",
        "5'|5\"|5",
        "3-2|3/2|3:2|3*2|32",
        "1/x|1x",
        "5‰|5",
        "C++|C",
        "<|>|-",
        "x**2|x*2",
        "a*b*c|abc",
    ],
)
def test_signs_that_carry_meaning_count(different):
    for one, other in permutations(different.split("|"), 2):
        assert not compare_answer([one], other)[1], (one, other)


@pytest.mark.parametrize(
    "same",
    [
        "10²|10^2",
        "H₂O|h2o",
        "1½|1 1/2",
        "A|(A)|a.|A)|**A**|“A”|A:",
        "A-|a−|A-.",
        "x*y|x * y|`x*y`",
        "1914-1918|1914 – 1918",
        "J. K. Rowling|JK Rowling|*J.K. Rowling*|- JK Rowling|JK Rowling...",
        "42|42.|**42**|(42)",
        "A, B|A B|a,b",
        "AC/DC|ac-dc|ACDC",
        "COVID-19|covid 19",
        "北京|「北京」。",
    ],
)
def test_mere_punctuation_does_not(same):
    for one, other in permutations(same.split("|"), 2):
        assert compare_answer([one], other)[1], (one, other)


def test_the_signature_names_the_rules_and_squads_stay_within_reach(cli, tmp_path):
    path = tmp_path / "signs.csv"
    path.write_text("question,answer,prediction\nSquare?,10²,102\nGrade?,B-,B\nProduct?,x*y,x/y\n", "utf-8")
    for flags, value, rules in (
        ([], 0, "plain|signs:kept"),
        (["--normalise=squad"], 2 / 3, "squad|signs:dropped"),
    ):
        row = json.loads(cli("evaluate", "answers", "--gold", path, *flags, "--json").stdout)[0]
        assert row["value"] == value
        assert row["signature"].startswith(f"normalise:{rules}|unicode:NFC|")


def test_squad_rules_drop_articles_and_all_ascii_punctuation():
    assert compare_answer(["the Nile", "x"], "Nile.", "squad") == (False, True, 1)
    assert compare_answer(["3.5"], "35", "squad") == (False, True, 1)
    assert compare_answer(["well-known poet"], "a well known poet", "squad") == (False, False, 2 / 5)


GOLDS = {
    "lists.jsonl": '{"id": "007", "question": "Which river?", "answers": ["the Nile", "Nile"]}\n'
    '{"id": "b", "question": "Sodium?", "answers": {"text": ["NA"]}}\n'
    '{"id": "c", "question": "Which year?", "answers": [1884]}\n'
    '{"id": "d", "question": "Which city?", "answers": "New York"}\n'
    '{"id": "e", "question": "Why?", "answers": []}\n',
    "columns.csv": "ID;Question;Answer;Answer 2\n007;Which river?;the Nile;Nile\nb;Sodium?;NA;\n"
    "c;Which year?;1884;\nd;Which city?;New York;\ne;Why?;;\n",
    "rows.tsv": "id\tquestion\tanswer\n007\tWhich river?\tthe Nile\n007\tWhich river?\tNile\n"
    "b\tSodium?\t['NA']\nc\tWhich year?\t1884\nd\tWhich city?\tNew York\ne\tWhy?\t\n",
}
SYSTEMS = {
    "ids.csv": "id,prediction\nd,York\n007,Nile\nb,na.\ne,Because\n",
    "questions.csv": "question,answer\nWhich city?,York\nWhich river?,Nile\nSodium?,na.\n",
    "squad.json": '{"d": "York", "007": "Nile", "b": "na."}',
    "lines.txt": "Nile\nna.\n\nYork\nBecause\n",
}
# Of four questions with an answer: one exact, one more once normalised, one with F1 2/3, one unanswered.
WORKED = {"exact_match": 1 / 4, "normalised_match": 2 / 4, "token_f1": (2 + 2 / 3) / 4}


def write(folder, files, name):
    (folder / name).write_text(files[name])
    return folder / name


def values(frame):
    assert set(frame.n) == {4}
    return dict(zip(frame.metric, frame.value, strict=True))


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("gold", GOLDS)
def test_every_layout_gives_the_worked_scores(tmp_path, gold, system):
    frame = evalstudio.evaluate(
        "answers", gold=write(tmp_path, GOLDS, gold), systems=write(tmp_path, SYSTEMS, system)
    )
    assert values(frame) == pytest.approx(WORKED)


def test_exports_read_back_to_the_same_scores(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        files = [write(tmp_path, GOLDS, "lists.jsonl"), write(tmp_path, SYSTEMS, "ids.csv")]
        project.import_files(files, task="answers", dataset="d")
        assert values(project.score()) == pytest.approx(WORKED)
        verdicts = project.table("d", "answers").verdict.fillna("").tolist()
        assert verdicts == ["match", "match", "unanswered", "partly right", ""]
        project.export("d", tmp_path / "all.csv", table="answers")
        for layer in ("gold", "ids"):
            project.export("d", tmp_path / f"{layer}.jsonl", layer=layer)
        project.export("d", tmp_path / "gold.csv", layer="gold")
        project.import_files(tmp_path / "all.csv", task="answers", dataset="again")
        assert values(project.score("again")) == pytest.approx(WORKED)
    for gold in ("gold.jsonl", "gold.csv"):
        frame = evalstudio.evaluate("answers", gold=tmp_path / gold, systems=tmp_path / "ids.jsonl")
        assert values(frame) == pytest.approx(WORKED)


def test_squad_s_own_files_follow_its_rules(tmp_path):
    questions = [
        {"id": "a", "question": "Which river?", "answers": [{"text": "the Nile", "answer_start": 0}]},
        {"id": "b", "question": "Which sea?", "answers": [], "is_impossible": True},
    ]
    gold, system = tmp_path / "dev.json", tmp_path / "out.json"
    gold.write_text(json.dumps({"data": [{"paragraphs": [{"context": "the Nile", "qas": questions}]}]}))
    system.write_text('{"a": "Nile", "b": ""}')
    frame = evalstudio.evaluate("answers", gold=gold, systems=system, metrics="normalised_match")
    assert (frame.value[0], frame.n[0], frame.signature[0][:15]) == (1, 2, "normalise:squad")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,question,answer\n1,Who?,x\n1,What?,y\n", "line 3: The id '1' has another question"),
        (
            "id,question,prediction\n1,Who?,x\n1,Who?,y\n",
            "line 3: The same system answers this question twice",
        ),
        ("a,b\n1,2\n", "Which column holds the questions"),
    ],
)
def test_bad_tables_name_their_line(cli, tmp_path, text, message):
    (tmp_path / "q.csv").write_text(text)
    command = ("import", tmp_path / "p.evalstudio", tmp_path / "q.csv", "--task", "answers", "--dataset", "d")
    assert message in cli(*command, code=1).stderr


def exact(**files):
    rows = evalstudio.evaluate("answers", metrics="exact_match", **files)
    return dict(zip(rows.system, rows.value, strict=True))


@pytest.mark.parametrize(
    "header", ["expected,generated", "ground_truth,answer", "answer,model_answer", "expected,prediction"]
)
def test_a_system_s_copy_of_the_gold_is_not_scored_as_its_answers(tmp_path, header):
    (tmp_path / "q.csv").write_text("question,answer\nA?,x\nB?,y\n")
    (tmp_path / "m.csv").write_text(f"question,{header},system_prompt\nA?,x,x,Be brief\nB?,y,z,Be brief\n")
    assert exact(gold=tmp_path / "q.csv", systems=tmp_path / "m.csv") == {"m": 1 / 2}
    (tmp_path / "m.csv").write_text("question,expected,llama\nA?,x,x\nB?,y,z\n")
    with pytest.raises(evalstudio.InputError, match="Which column holds the system's answers"):
        exact(gold=tmp_path / "q.csv", systems=tmp_path / "m.csv")


@pytest.mark.parametrize(
    "cell",
    [
        "['Nile' \"Iteru's\"\n 'array(a, dtype=b)']",
        "{'text': array(['Nile', \"Iteru's\", 'array(a, dtype=b)'],\n dtype=object), 'at': array([1])}",
    ],
)
def test_lists_as_numpy_prints_them(cell):
    assert text_list(cell) == ["Nile", "Iteru's", "array(a, dtype=b)"]


def test_a_question_that_has_no_answer_survives_the_table(tmp_path):
    (tmp_path / "q.jsonl").write_text(
        '{"question": "A?", "answers": [""]}\n{"question": "B?", "answers": ["y"]}'
    )
    (tmp_path / "m.txt").write_text("\nz\n")
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(tmp_path / "q.jsonl", task="answers", dataset="d")
        project.export("d", tmp_path / "q.csv", layer="gold")
    assert exact(gold=tmp_path / "q.csv", systems=tmp_path / "m.txt") == {"m": 1 / 2}


def test_one_accepted_answer_may_be_given_bare(tmp_path):
    (tmp_path / "m.csv").write_text("question,prediction\nA?,Nile\n")
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(tmp_path / "m.csv", task="answers", dataset="d")
        project.set_accepted("d", project.items("d")[0].id, "Nile")
        assert list(project.score(metrics="exact_match").value) == [1]


def test_an_answer_is_accepted_into_the_gold_that_is_scored_against(tmp_path):
    (tmp_path / "q.csv").write_text("question,answers\nA?,Amazon\n")
    (tmp_path / "m.csv").write_text("question,prediction\nA?,Nile\n")
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        for layer in ("draft", "gold"):
            project.import_files(tmp_path / "q.csv", task="answers", dataset="d", role="gold", layer=layer)
        project.import_files(tmp_path / "m.csv", dataset="d")
        project.set_accepted("d", project.items("d")[0].id, ["Amazon", "Nile"])
        assert list(project.score(metrics="exact_match").value) == [1]
