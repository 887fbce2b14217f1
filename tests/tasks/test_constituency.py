"""Worked calculations of the bracket scores, through the same verbs as the commands use."""

import json
import shlex

import pytest

import evalstudio
from evalstudio.core.errors import InputError
from evalstudio.metrics.evalb_parameters import COLLINS
from evalstudio.project.exports.provenance import command
from evalstudio.project.imports.builder import gather
from evalstudio.project.scores.scoring import Choices, score_corpus
from evalstudio.tasks.constituency import TASK

# Six brackets: S, NP, VP, NP, PP and NP.
GOLD = "(TOP (S (NP-SBJ (PRP We)) (VP (VBD ate) (NP (NN soup)) (PP (IN with) (NP (NNS spoons)))) (. .)))"
# The PP is attached to the noun, which adds one NP.
LOW = "(TOP (S (NP (PRP We)) (VP (VBD ate) (NP (NP (NN soup)) (PP (IN with) (NP (NNS spoons))))) (. .)))"
SHORT = "(TOP (S (NP (PRP It)) (VP (VBD rained)) (. .)))"
BRACKET_SCORES = ("bracket_precision", "bracket_recall")


@pytest.fixture
def files(tmp_path):
    def write(gold, system):
        for name, text in (("gold.mrg", gold), ("parser.mrg", system)):
            (tmp_path / name).write_text(f"{text}\n", "utf-8")
        return tmp_path / "gold.mrg", tmp_path / "parser.mrg"

    return write


@pytest.fixture
def evaluate(files, tmp_path):
    def run(gold, system, parameters=None, metrics=(), **settings):
        if parameters is not None:
            settings["parameters"] = tmp_path / "my.prm"
            settings["parameters"].write_text(parameters)
        gold, system = files(gold, system)
        return evalstudio.evaluate(
            "constituency", gold=gold, systems=system, settings=settings, metrics=metrics
        )

    return run


def values(rows, names=BRACKET_SCORES, part="all"):
    scores = dict(zip(zip(rows.slice, rows.metric, strict=True), rows.value, strict=True))
    return pytest.approx([scores[part, name] for name in names], nan_ok=True)


def test_counts_add_up_over_sentences_and_for_each_label(evaluate):
    rows = evaluate(f"{GOLD}\n{SHORT}", f"{LOW.replace('NNS', 'NN')}\n{SHORT}")
    names = (*BRACKET_SCORES, "bracket_f1", "complete_match", "tagging_accuracy")
    assert values(rows, names) == [9 / 10, 9 / 9, 18 / 19, 1 / 2, 6 / 7]
    assert values(rows, part="label=NP") == [4 / 5, 4 / 4]
    assert sorted(set(rows.slice)) == ["all", "cutoff=0-40", "label=NP", "label=PP", "label=S", "label=VP"]
    assert "parameters:collins|failed:counted" in rows.signature[0]


@pytest.mark.parametrize("skip_failed", [False, True])
@pytest.mark.parametrize(
    ("gold", "system", "expected"),
    [
        ("(S (NP=2 (N a)) (VP-X-1 (V b)))", "(S (NP (N a)) (VP##n=s## (V b)))", [1, 1]),
        ("(S (NP (NP (N a))) (V b))", "(S (NP (N a)) (V b))", [2 / 2, 2 / 3]),
        ("(S (VP (V a) (N b)))", "(VP (S (V a) (N b)))", [1, 1]),
        ("(S (V a) (PRT (RP b)))", "(S (V a) (ADVP (RB b)))", [1, 1]),
        ("(S (NP (-NONE- *)) (VP (V a)))", "(S (VP (V a)))", [1, 1]),
        ("(S (NP (N a) (, ,)) (V b) (X (. .)))", "(S (NP (N a)) (, ,) (V b) (. .))", [1, 1]),
        ("(S (NP (N a)) (, ,) (V b) (. .))", "(S (NP (N a)) (V b))", [1, 1]),
        ("(S (NP (N é)) (V b))", "(S (NP (N e\u0301)) (V b))", [1, 1]),
        ("(S (NP (N a)) (V b))", "(N a) (V b)", [0, 0]),
    ],
    ids=["functions", "repeats", "unary", "PRT", "traces", "punctuation", "none", "unicode", "no brackets"],
)
def test_what_counts_as_a_bracket(evaluate, gold, system, expected, skip_failed):
    assert values(evaluate(gold, system, skip_failed=skip_failed)) == expected


@pytest.mark.parametrize("failure", ["", "(())", GOLD.replace("soup", "stew")])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_failed_parse_counts_against_the_system_unless_skipped(evaluate, failure, place):
    # The copies of one sentence show that each parse stays opposite its own gold.
    gold, system = [GOLD, LOW, GOLD], [GOLD, LOW, GOLD]
    system[place] = failure
    counted, skipped = (
        evaluate("\n".join(gold), "\n".join(system), skip_failed=skip) for skip in (False, True)
    )
    names = (*BRACKET_SCORES, "complete_match", "tagging_accuracy")
    assert values(counted, names) == [1, (19 - (6, 7, 6)[place]) / 19, 2 / 3, 10 / 15]
    assert values(skipped, names) == [1, 1, 1, 1]
    assert (counted.n[0], skipped.n[0]) == (3, 2)
    assert ["1 sentence with" in note for note in counted.attrs["notes"] + skipped.attrs["notes"]] == [
        True
    ] * 2


def test_blank_lines_between_all_trees_are_no_failures(evaluate):
    assert values(evaluate(f"\n{GOLD}\n\n{SHORT}\n\n", f"{GOLD}\n\n{SHORT}\n\n")) == [1, 1]


def test_sentences_out_of_order_go_by_their_words_and_absent_ones_are_never_skipped(evaluate):
    third = SHORT.replace("rained", "snowed")
    assert values(evaluate(f"{GOLD}\n{SHORT}\n{third}", f"{GOLD}\n{third}\n{SHORT}")) == [1, 1]
    for system, recall in ((f"{SHORT}\n{third}", 6 / 12), (GOLD, 6 / 12), (f"{GOLD}\n{third}", 9 / 12)):
        rows = evaluate(f"{GOLD}\n{SHORT}\n{third}", system, skip_failed=True)
        assert values(rows) == [1, recall]
        assert "has no answer for" in rows.attrs["notes"][0]


def test_punctuation_goes_by_the_golds_tags(evaluate):
    gold = f"(S (NP (N boys) (POS ')) (N toys) (. .))\n{SHORT}"
    system = f"(S (NP (N boys)) ('' ') (N toys) (N .))\n{SHORT}"
    assert values(evaluate(gold, system), (*BRACKET_SCORES, "tagging_accuracy")) == [4 / 5, 4 / 5, 4 / 5]
    assert evaluate(gold, system, skip_failed=True).n[0] == 1


@pytest.mark.parametrize(("gold", "unspoken"), [("(S (N a) (. .))", "."), ("(S (T *) (N a) (. .))", "T")])
def test_mistagged_punctuation_is_scored_whatever_the_length_leaves_out(evaluate, gold, unspoken):
    parameters = f"DELETE_LABEL .\nDELETE_LABEL T\nDELETE_LABEL_FOR_LENGTH {unspoken}"
    assert values(evaluate(gold, "(S (N a) (N .))", parameters)) == [1, 1]


def test_quote_label_puts_back_a_quote_that_only_one_tree_deletes(evaluate):
    gold, system = "(S (NP (N boys) (POS ')) (N toys))", "(S (NP (N boys) ('' ')) (N toys))"
    parameters = "DELETE_LABEL ''\nQUOTE_LABEL ''\nQUOTE_LABEL POS"
    rows = evaluate(gold, system, parameters, skip_failed=True)
    assert values(rows, (*BRACKET_SCORES, "tagging_accuracy")) == [1, 1, 2 / 3]


@pytest.mark.parametrize(
    ("gold_root", "root", "settings", "expected", "warned"),
    [
        ("TOP", "ROOT", {}, [6 / 7, 1], False),
        ("TOP", "ROOT", {"skip_failed": True}, [6 / 8, 1], True),
        ("", "", {}, [6 / 7, 1], False),
        ("", "TOP", {}, [6 / 7, 1], False),
        ("ROOT", "ROOT", {}, [6 / 7, 1], False),
        ("", "", {"parameters": COLLINS.text}, [7 / 8, 1], True),
        ("", "TOP", {"parameters": COLLINS.text}, [7 / 8, 1], True),
        ("", "S1", {"skip_failed": True}, [6 / 8, 6 / 7], True),
        ("", "S1", {"skip_failed": True, "skip_root": True}, [6 / 7, 1], False),
    ],
)
def test_the_root(evaluate, gold_root, root, settings, expected, warned):
    rows = evaluate(GOLD.replace("TOP", gold_root), LOW.replace("TOP", root), **settings)
    assert values(rows) == expected
    assert any("--skip-root" in note for note in rows.attrs["notes"]) == warned


@pytest.mark.parametrize(
    ("root", "parameters", "skip_failed", "recall"),
    [
        ("ROOT", "DELETE_LABEL TOP", True, 6 / 7),
        ("TOP", "DELETE_LABEL TOP", True, 6 / 7),
        ("S1", "DELETE_LABEL TOP", True, 1),
        ("ROOT", "DELETE_LABEL TOP", False, 1),
        ("ROOT", "EQ_LABEL ROOT S1", True, 1),
        ("ROOT", "LABELED 0", True, 1),
    ],
)
def test_a_system_that_loses_only_by_its_root_is_named(evaluate, root, parameters, skip_failed, recall):
    """The same tree of six brackets, under a seventh that the gold calls S1."""
    rows = evaluate(GOLD.replace("TOP", "S1"), GOLD.replace("TOP", root), parameters, skip_failed=skip_failed)
    assert values(rows, ["bracket_recall"]) == [recall]
    assert any("Its root is not written as" in note for note in rows.attrs["notes"]) == (recall < 1)


def test_each_key_of_a_parameter_file(evaluate):
    gold, system = "(S (A (N colour)) (B (V b) (, ,)))", "(S (C (N color)) (C (W b) (, ,)))"
    words = "# Spelling\nEQ_WORD color colour\n"
    assert values(evaluate(gold, system, words)) == [1 / 3, 1 / 3]
    assert values(evaluate(gold, system, f"{words}LABELED 0")) == [1, 1]
    assert values(evaluate(gold, system, f"{words}DELETE_LABEL C")) == [1 / 1, 1 / 3]
    rows = evaluate(gold, system, f"{words}EQ_LABEL A B\nEQ_LABEL C B\nEQ_LABEL V W\nCUTOFF_LEN 2")
    assert values(rows, (*BRACKET_SCORES, "tagging_accuracy"), "cutoff=3+") == [2 / 3, 2 / 3, 1]
    assert "cutoff=0-2" in set(
        evaluate(gold, system, f"{words}CUTOFF_LEN 2\nDELETE_LABEL_FOR_LENGTH ,").slice
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("LABELED 1\nDELETE_LABELS ,", "line 2: 'DELETE_LABELS' is not a parameter"),
        ("EQ_LABEL ADVP", "line 1: EQ_LABEL cannot be 'ADVP'.*EQ_LABEL ADVP PRT"),
        ("DELETE_LABEL , # comma", "line 1: DELETE_LABEL cannot be"),
        ("\nLABELED yes", "line 2: LABELED cannot be 'yes'"),
        ("# Nothing", "It sets no parameter"),
    ],
)
def test_a_faulty_parameter_file_is_refused(evaluate, text, message):
    with pytest.raises(InputError, match=rf"my\.prm.*{message}"):
        evaluate(GOLD, GOLD, text)


def test_crossing_brackets(evaluate):
    gold = "(S (A (N a) (N b)) (B (N c) (N d)))"
    names = ["average_crossing", "no_crossing", "two_or_less_crossing"]
    rows = evaluate(f"{gold}\n" * 3, f"(S (N a) (X (X (N b) (N c))) (N d))\n{gold}\n(())", metrics=names)
    assert values(rows, names) == [2 / 2, 1 / 3, 2 / 3]


def test_a_project_scores_the_same_after_its_parameter_file_has_gone(files, cli, tmp_path):
    gold, system = files(f"{GOLD}\n{SHORT}\n{GOLD}", f"{LOW}\n{SHORT}\n")
    project, parameters = tmp_path / "p.evalstudio", tmp_path / "no-vp.prm"
    parameters.write_text("DELETE_LABEL TOP\nDELETE_LABEL VP\nCUTOFF_LEN 3\n")
    cli("import", project, gold, "--task", "constituency", "--dataset", "d", "--parameters", parameters)
    cli("import", project, system, "--dataset", "d", "--skip-failed")
    parameters.unlink()
    rows = {(row["slice"], row["metric"]): row for row in json.loads(cli("score", project, "--json").stdout)}
    assert rows["all", "bracket_precision"]["value"] == 7 / 8
    assert "parameters:no-vp.prm#" in rows["all", "bracket_precision"]["signature"]
    with evalstudio.open(project) as opened:
        assert values(opened.score(where={"cutoff": "4+"})) == [5 / 6, 1]
        assert values(opened.score(settings={"parameters": ""})) == [9 / 10, 1]
        opened.export("d", tmp_path / "out.mrg", layer="parser")
    assert (tmp_path / "out.mrg").read_text() == f"{LOW}\n{SHORT}\n(())\n"
    # A report's command holds the parameters themselves.
    with evalstudio.open(project) as opened:
        repeat = command(str(project), score_corpus(TASK, opened.corpus("d"), "d", Choices()))
    assert json.loads(cli(*shlex.split(repeat)[1:], "--json").stdout) == list(rows.values())


def test_findings_and_the_table_of_answers_say_what_became_of_each_bracket(files, tmp_path):
    gold, system = files(
        "(S (NP (-NONE- *)) (A (N a) (-LRB- -LRB-)) (B (N c) (N d)) (E (N e)))\n(S (N f))",
        "(T (N a) (X (-LRB- -LRB-) (N c)) (Y (V d)) (E (N e)))\n(())",
    )
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(gold, dataset="d", task="constituency", role="gold")
        project.import_files(system, dataset="d", role="system")
        errors, answers = (
            project.table("d", name).astype(object).fillna("") for name in ("errors", "answers")
        )
    assert errors[["kind", "gold_label", "gold", "answer_label", "answer"]].values.tolist() == [
        ["wrong label", "S", "a ( c d e", "T", "a ( c d e"],
        ["missed", "A", "a (", "", ""],
        ["crossing", "", "", "X", "( c"],
        ["missed", "B", "c d", "", ""],
        ["spurious", "", "", "Y", "d"],
        ["wrong tag", "", "(N d)", "", "(V d)"],
        ["no parse", "", "f", "", ""],
        ["missed", "S", "f", "", ""],
    ]
    assert list(zip(answers.label, answers.gold_label, answers.words, answers.verdict, strict=True))[4:] == [
        ("Y", "", "d", "spurious"),
        ("E", "E", "e", "match"),
        ("", "", "", "no parse"),
        ("", "S", "f", "missed"),
    ]


def test_another_treebank_is_not_taken_for_a_parse_of_this_one(files):
    gold, system = files(f"{GOLD}\n{GOLD}", "(S (N x) (N y))\n(())")
    with pytest.raises(InputError, match="None of its items lines up"):
        gather(TASK, [gold], [system])
