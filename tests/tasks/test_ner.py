from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Item
from evalstudio.core.scores import Finding
from evalstudio.metrics.measure import Case
from evalstudio.tasks.ner import TASK
from evalstudio.tasks.task import ScoringInput

ITEMS = [Item("Ada King left Kent", "a"), Item("Nothing", "b"), Item("Anne", "c")]
GOLD = LayerAnswers(
    Layer("gold", Role.GOLD), [Answer(spans=(Span(0, 8, "PER"), Span(14, 18, "LOC"))), Answer(), NO_ANSWER]
)
FOUND = Answer(spans=(Span(0, 3, "PER", attributes=(("type", "name"),)), Span(9, 13, "ACT", malformed=True)))
SYSTEM = LayerAnswers(Layer("tagger", Role.SYSTEM), [FOUND, Answer(), Answer(spans=(Span(0, 4, "PER"),))])


def scoring(**settings):
    return ScoringInput(Corpus(ITEMS, [GOLD, SYSTEM]), [GOLD], [SYSTEM], settings)


def test_the_table_of_answers():
    table = TASK.answer_table(scoring())
    wanted = [
        table.columns.index(name)
        for name in ("id", "text", "verdict", "gold_text", "attribute:type", "after")
    ]
    assert [[row[index] for index in wanted] for row in table.rows] == [
        ["a", "Ada", "wrong boundary", "Ada King", "name", "King left Kent"],
        ["a", "left", "spurious", "", "", "Kent"],
        ["a", "", "missed", "Kent", "", ""],
        ["b", "", "no entities", "", "", ""],
        ["c", "Anne", "", "", "", ""],
    ]


def test_findings_follow_the_reading_of_tags():
    assert TASK.findings(Case(ITEMS[0], (GOLD.answers[0],), FOUND), {"strict": "yes"}) == [
        Finding("wrong boundary", 0, 3, "Ada King", "Ada", "PER", "PER"),
        Finding("missed", 14, 18, "Kent", "", "LOC", ""),
    ]


def test_labels_that_the_gold_lacks_are_pointed_out():
    assert TASK.warnings(scoring()) == ["tagger uses labels that the gold never does: ACT."]


def test_the_signature_holds_the_reading_of_tags_and_repeats():
    signatures = [TASK.measures(scoring(strict=strict))[0].signature for strict in ("no", "yes")]
    assert signatures == [f"match:exact|tags:{tags}|gold-repeats:once" for tags in ("conlleval", "strict")]
