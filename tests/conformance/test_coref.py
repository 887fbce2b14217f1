"""Coreference scores against the CoNLL and CorefUD scorers' own counts."""

import json
from dataclasses import replace
from functools import reduce
from operator import getitem

import pytest

from evalstudio.annotations.chain_edits import entities
from evalstudio.annotations.edits import canonical
from evalstudio.core.errors import InputError
from evalstudio.formats.files.source import Source
from evalstudio.metrics.coref import COUNTED
from evalstudio.metrics.measure import Case
from evalstudio.project.imports.builder import gather
from evalstudio.project.imports.recognising import read_source
from evalstudio.tasks.coref import TASK
from evalstudio.tasks.task import ScoringInput
from tests.conftest import DATA

EXPECTED = json.loads((DATA / "coref/expected.json").read_text()) if DATA.is_dir() else {}
NAMES = {"mentions": "mention", "bcub": "b3", "blanc_coref": "links", "blanc_noncoref": "non_links"}
MODES = [f"{match}{extra}" for match in ("head", "partial", "exact") for extra in ("", "+singletons")]


def corpus_of(data, case):
    return gather(TASK, [data / "coref" / case["key"]], [data / "coref" / case["response"]])


def contest_of(corpus, **settings):
    return ScoringInput(corpus, corpus.layers[:1], corpus.layers[1:], {**corpus.settings, **settings})


def measured(corpus, **settings):
    """The four counts of each metric, and the scores."""
    measure = TASK.measures(contest_of(corpus, **settings))[0]
    gold, system = (layer.answers for layer in corpus.layers)
    totals = measure.count(
        [Case(i, (g,), s) for i, g, s in zip(corpus.items, gold, system, strict=True)]
    ).sum(0)
    return dict(zip(COUNTED, totals.reshape(-1, 4).tolist(), strict=True)), measure.score(totals)


def check_perl(corpus, recorded, **settings):
    counts, scores = measured(corpus, **settings)
    for theirs, figures in recorded.items():
        name = NAMES.get(theirs, theirs)
        if name in counts:
            assert counts[name] == pytest.approx(
                [figures[k] for k in ("r_num", "r_den", "p_num", "p_den")]
            ), name
        if f"{name}_f1" in scores and "printed_r_p_f" in figures:
            for aspect, printed in zip(("recall", "precision", "f1"), figures["printed_r_p_f"], strict=True):
                # The scorer cuts percentages off after two decimals.
                assert -1e-9 <= 100 * scores[f"{name}_{aspect}"] - float(printed) <= 0.01 + 1e-9, name
    return scores


def check_corefud(corpus, recorded, mode, **settings):
    match, *extras = mode.split("+")
    counts, scores = measured(corpus, match=match, singletons="yes" if extras else "no", **settings)
    for theirs, figures in recorded.items():
        if (name := NAMES.get(theirs, theirs)) in counts:
            assert counts[name] == pytest.approx(figures[:4]), (mode, name)
    assert scores["conll_f1"] == pytest.approx(recorded["conll_f1"])
    if counts["links"][1] and counts["non_links"][1]:
        ours = [float(scores[f"blanc_{aspect}"]) for aspect in ("recall", "precision", "f1")]
        assert ours == pytest.approx(recorded["blanc_r_p_f"])


def test_every_case_is_there(data):
    assert [len(EXPECTED[name]) for name in ("conll_tests", "corefud_tests", "edge")] == [36, 100, 24]


@pytest.mark.parametrize("name", EXPECTED.get("conll_tests", ()))
def test_conll_scorers_case(data, name):
    case = EXPECTED["conll_tests"][name]
    check_perl(corpus_of(data, case), case["perl"])


@pytest.mark.parametrize("name", EXPECTED.get("corefud_tests", ()))
def test_corefud_scorers_case(data, name):
    case = EXPECTED["corefud_tests"][name]
    corpus = corpus_of(data, case)
    if linear := case.get("head+singletons+linear_zeros"):
        check_corefud(corpus, linear, "head+singletons", zeros="position")
    if "error" in case["head"]:
        check_corefud(corpus, linear, "head+singletons")
    else:
        for mode in MODES:
            check_corefud(corpus, case[mode], mode)


def test_litbank(data):
    case = EXPECTED["litbank10"]
    corpus = corpus_of(data, case)
    assert check_perl(corpus, case["perl"])["conll_f1"] == pytest.approx(case["coval"]["conll_f1"])
    recorded = dict(case["coval_singletons_removed"])
    average = recorded.pop("conll_f1")
    assert check_perl(corpus, recorded, singletons="no")["conll_f1"] == pytest.approx(average)


def test_gum(data):
    corpus = corpus_of(data, EXPECTED["gum4"])
    for mode in MODES:
        check_corefud(corpus, EXPECTED["gum4"][mode], mode)
    assert measured(corpus)[1]["conll_f1"] == pytest.approx(EXPECTED["gum4"]["head"]["conll_f1"])
    assert TASK.warnings(contest_of(corpus)) == []


def test_gum_without_heads(data):
    case = EXPECTED["gum4_native_key_without_heads"]
    corpus = corpus_of(data, case)
    for mode in MODES:
        check_corefud(corpus, case[mode], mode, heads="first")
        check_corefud(corpus, EXPECTED["gum4"][mode], mode)
    assert "dependency trees" in TASK.warnings(contest_of(corpus))[0]


def test_gum_mentions_known_only_by_their_characters(data):
    """As when they are made in the window."""
    corpus = corpus_of(data, EXPECTED["gum4"])
    gold, system = corpus.layers
    bare = [
        replace(answer, words=(), spans=tuple(replace(s, words=(), head=None) for s in answer.spans))
        for answer in system.answers
    ]
    # Not head match: the response gives a comma or a full stop as the head of some of its mentions.
    for mode in MODES[2:]:
        check_corefud(
            replace(corpus, layers=[gold, replace(system, answers=bare)]), EXPECTED["gum4"][mode], mode
        )


PERLS_FAULTS = [
    "part_0_vs_000",
    "non_numeric_ids",
    "space_separated_paren_in_word",
    "repeat_11",
    "repeat_in_key",
]
REFUSED = {
    "unclosed": r"unclosed.response, line 4: .*\(0 in the document 'd' is never closed",
    "extra_token_in_response": "response, line 1: .*item d .* 8 tokens where the dataset has 7",
}
APART = {*PERLS_FAULTS, *REFUSED, "close_then_open_same_id"}


@pytest.mark.parametrize("name", [name for name in EXPECTED.get("edge", ()) if name not in APART])
def test_edge_case(data, name):
    check_perl(corpus_of(data, EXPECTED["edge"][name]), EXPECTED["edge"][name]["perl"])


@pytest.mark.parametrize("name", PERLS_FAULTS)
def test_the_same_chains_score_full_marks_where_perl_does_not_give_them(data, name):
    _, scores = measured(corpus_of(data, EXPECTED["edge"][name]))
    assert set(map(float, scores.values())) == {1.0}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(data, name):
    with pytest.raises(InputError, match=REFUSED[name]):
        corpus_of(data, EXPECTED["edge"][name])


def test_a_mention_may_start_where_another_of_its_chain_ends(data):
    corpus = corpus_of(data, EXPECTED["edge"]["close_then_open_same_id"])
    assert TASK.show(corpus.items[0], corpus.layers[0].answers[0]) == "w0 w1 = w1 w2 = w3"
    assert "would read them as nested" in corpus.notes[0]


def test_different_words_are_a_warning(data):
    warned = [name for name, case in EXPECTED["conll_tests"].items() if corpus_of(data, case).notes]
    assert len(warned) == 11


FILES = {
    "conll2012/gum_iodine.conll": 312,
    "conll2012/ontogum_iodine.conll": 118,
    "conll2012/litbank_alice.conll": 226,
    "conll2012/singe.conll": 562,
    "jsonlines/singe.jsonlines": 562,
    "corefud/GUM_news_iodine.conllu": 312,
    "corefud/ontogum_iodine.conllu": 118,
    "corefud/GUM_news_election.conllu": None,
    "corefud/GUM_news_nasa.conllu": None,
}


def chains(corpus):
    """Each chain as the numbers of its mentions' first and last letters, whatever the spacing."""
    [item], [answer] = corpus.items, corpus.layers[0].answers

    def letter(offset):
        return len("".join(item.text[:offset].split()))

    return sorted([(letter(s.start), letter(s.end)) for s in entity.mentions] for entity in entities(answer))


@pytest.mark.parametrize("name", FILES)
def test_chains_survive_export_to_every_format(data, tmp_path, name):
    own, corpus = read_source(TASK, Source(data / "formats" / name))
    assert FILES[name] in (None, sum(map(len, chains(corpus))))
    for chosen in TASK.formats[:4]:
        path = tmp_path / chosen.name
        path.write_text(chosen.write(corpus).text, encoding="utf-8", newline="")
        found, again = read_source(TASK, Source(path))
        assert found is chosen
        assert chains(again) == chains(corpus)
        if chosen is own and own.name == "corefud":
            assert list(map(canonical, again.first_answers)) == list(map(canonical, corpus.first_answers))


@pytest.mark.parametrize("name", ["formats/corefud/GUM_news_iodine.conllu", "coref/gum/gum4.key.conllu"])
def test_corefud_comes_back_byte_for_byte(data, name):
    own, corpus = read_source(TASK, Source(data / name))
    assert own.write(corpus).text.splitlines() == (data / name).read_text().splitlines()


@pytest.mark.parametrize(
    ("gold", "system"),
    [
        ("conll2012/singe.conll", "jsonlines/singe.jsonlines"),
        ("corefud/GUM_news_iodine.conllu", "conll2012/gum_iodine.conll"),
        ("conll2012/ontogum_iodine.conll", "corefud/ontogum_iodine.conllu"),
    ],
)
@pytest.mark.parametrize("match", ["exact", "head"])
def test_one_document_in_two_formats_agrees_with_itself(data, gold, system, match):
    corpus = gather(TASK, [data / "formats" / gold], [data / "formats" / system])
    assert measured(corpus, match=match)[1]["conll_f1"] == 1


@pytest.mark.parametrize(
    ("case", "flags", "expected"),
    [
        (["litbank10"], [], "coval"),
        (["litbank10"], ["--singletons", "no"], "coval_singletons_removed"),
        (["gum4"], [], "head"),
        (["gum4_native_key_without_heads"], ["--heads", "first"], "head"),
        (["corefud_tests", "zeros/TC-ZG-3"], ["--match", "exact", "--singletons", "yes"], "exact+singletons"),
        (["corefud_tests", "exact-match/TC-A-9"], [], "head"),
        (
            ["corefud_tests", "partial-corefud-match/noncontig_mentions/TC-NCMB-4"],
            ["--match", "partial"],
            "partial",
        ),
        (["conll_tests", "TC-A-8"], [], None),
    ],
)
def test_the_commands_give_the_same_scores_with_and_without_a_project(
    data, cli, tmp_path, case, flags, expected
):
    case = reduce(getitem, case, EXPECTED)
    gold, system, project = (
        data / "coref" / case["key"],
        data / "coref" / case["response"],
        tmp_path / "p.evalstudio",
    )
    direct = cli("evaluate", "coref", "--gold", gold, "--system", system, "--json", *flags)
    for file, role in ((gold, "gold"), (system, "system")):
        cli("import", project, file, "--task", "coref", "--dataset", "d", "--role", role)
    rows, kept = (json.loads(result.stdout) for result in (direct, cli("score", project, "--json", *flags)))
    assert [row | {"dataset": "d"} for row in rows] == kept
    values = {row["metric"]: row["value"] for row in rows}
    assert len([name for name in values if "relation" not in name]) == 22
    if expected:
        assert values["conll_f1"] == pytest.approx(case[expected]["conll_f1"])
    else:
        assert values["b3_precision"] == pytest.approx(case["perl"]["bcub"]["p_num"] / 7)


@pytest.mark.parametrize("name", FILES)
def test_chains_survive_a_project(data, cli, tmp_path, name):
    file, project = data / "formats" / name, tmp_path / "p.evalstudio"
    own, corpus = read_source(TASK, Source(file))
    cli("import", project, file, "--task", "coref", "--dataset", "d")
    cli(
        "export",
        project,
        "--dataset",
        "d",
        "--layer",
        "gold",
        "--format",
        own.name,
        "-o",
        tmp_path / file.name,
    )
    assert chains(read_source(TASK, Source(tmp_path / file.name))[1]) == chains(corpus)
    cli("import", project, tmp_path / file.name, "--dataset", "d", "--role", "system")
    assert {row["value"] for row in json.loads(cli("score", project, "--json").stdout)} == {1}
