import pytest

from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.metrics.measure import Case
from evalstudio.project.exports.tables import answer_table
from evalstudio.project.imports.builder import ImportBuilder, gather
from evalstudio.project.scores.comparison import Comparison
from evalstudio.tasks.dependencies import TASK
from tests.formats.treebanks.samples import parses, source

GOLD = parses("The/2/det cat/3/nsubj slept/0/root ./3/punct", "Dogs/2/nsubj bark/0/root")


def corpus_of(system, gold=GOLD):
    return gather(TASK, [source(gold, "gold")], [source(system, "system")])


def scores(system, gold=GOLD, part="all", **choices):
    rows = Comparison(TASK, corpus_of(system, gold), **choices).results().rows
    return {row.metric: row.value for row in rows if row.slice == part}


def test_a_worked_example():
    """One wrong relation on a function word, one wrong head on punctuation, and a subtype."""
    system = parses("The/2/case cat/3/nsubj:x slept/0/root ./2/punct", "Dogs/2/nsubj bark/0/root")
    found = scores(system)
    assert [found[name] for name in ("uas", "las", "clas", "mlas", "blex")] == pytest.approx(
        [5 / 6, 4 / 6, 1, 3 / 4, 1]
    )
    assert [scores(system, part=f"label={name}")["las"] for name in ("nsubj", "det")] == [1, 0]


def test_a_lemma_in_another_unicode_form_is_right():
    row = "1\tging\t{}\tVERB\t_\t_\t0\troot\t_\t_\n\n"
    assert scores(row.format("ho\u0308ren"), row.format("h\xf6ren"))["lemmas"] == 1


def test_sentences_that_a_parser_joined():
    found = scores(parses("The/2/det cat/3/nsubj slept/0/root ./3/punct Dogs/6/nsubj bark/3/conj"))
    assert (found["sentences"], found["tokens"], found["las"]) == pytest.approx((0, 1, 5 / 6))


def test_a_function_word_from_another_sentence_spoils_mlas():
    found = scores(parses("The/2/det cat/3/nsubj slept/0/root ./3/punct Dogs/2/det", "bark/0/root"))
    assert found["mlas"] == pytest.approx(2 * 2 / (4 + 3))


def test_a_token_across_two_sentences_matches_nothing():
    system = parses("The/2/det cat/3/nsubj slept/0/root .Dogs/3/punct", "bark/0/root")
    found = scores(system, metrics=["tokens_precision", "tokens_recall"])
    assert found == pytest.approx({"tokens_precision": 4 / 5, "tokens_recall": 4 / 6})


def test_a_sentence_left_out_counts_against_the_parser():
    assert scores(parses("Dogs/2/nsubj bark/0/root"))["las"] == pytest.approx(2 * 2 / (6 + 2))


def test_sentences_may_come_in_another_order():
    assert (
        scores(parses("Dogs/2/nsubj bark/0/root", "The/2/det cat/3/nsubj slept/0/root ./3/punct"))["las"] == 1
    )


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("Dogs/0/root bark/0/root", "line 7: 'bark' is a second root, after 'Dogs' on line 6"),
        ("Dogs/2/nsubj bark/1/obj", "line 6: .*cycle: Dogs → bark → Dogs"),
        ("Dogs/3/nsubj bark/0/root", "line 6: The head of 'Dogs' is '3'"),
        ("Dogs/2/nsubj bork/0/root", "line 7: .*'ork' where the dataset's sentence 2 has 'ark'"),
    ],
)
def test_faults_are_named_with_their_lines(sentence, message):
    with pytest.raises(InputError, match=f"system, {message}"):
        corpus_of(parses("The/2/det cat/3/nsubj slept/0/root ./3/punct", sentence))


def test_a_layer_whose_sentences_cross_the_items_cannot_be_gold():
    corpus = corpus_of(parses("The/2/det cat/3/nsubj slept/0/root ./3/punct Dogs/6/nsubj bark/3/conj"))
    with pytest.raises(InputError, match="cannot be the gold"):
        Comparison(TASK, corpus, gold="system", systems="gold")


def test_more_gold_adds_a_repeated_sentence_that_has_its_own_id():
    builder = ImportBuilder(TASK)
    more = "# sent_id = a\n" + parses("Dogs/2/nsubj bark/0/root") + "# sent_id = b\n" + parses("Hi/0/root")
    for text in (GOLD, more):
        builder.add([source(text).with_options(role=Role.GOLD)])
    assert [item.text for item in builder.items[1:]] == ["Dogs bark", "Dogs bark", "Hi"]


def test_findings_and_the_table_of_words():
    corpus = corpus_of(parses("The/3/det cat/3/obj slept./0/root", "Dogs/2/nsubj bark/0/root"))
    gold, system = (layer.answers[0] for layer in corpus.layers)
    found = TASK.findings(Case(corpus.items[0], (gold,), system), {})
    assert [(f.kind, f.gold, f.answer) for f in found[:4]] == [
        ("wrong head", "The: det of cat", "The: det of slept."),
        ("wrong head", "cat: nsubj of slept", "cat: obj of slept."),
        ("missed word", "slept: root", ""),
        ("extra word", "", "slept.: root"),
    ]
    table = answer_table(TASK, corpus)
    verdicts = [row[table.columns.index("verdict")] for row in table.rows]
    assert verdicts == [*["wrong head"] * 2, "extra word", *["missed word"] * 2, "match", "match"]
