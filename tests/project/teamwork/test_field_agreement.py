"""Agreement on fields, relations and spans' edges in a project."""

import html
import re
from dataclasses import replace

import pytest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.field_edits import with_values
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field, FieldType, Label, Layer, Role, Subject
from evalstudio.metrics.resampling import Resampling
from evalstudio.project.project import Project
from evalstudio.project.teamwork.agreement import compare_annotators
from tests.team import TEXTS, chained, ids, marked, news

# Krippendorff (2011), Computing Krippendorff's alpha-reliability, example C.
RATERS = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}


def compared(tmp_path, task, texts, people, *fields, labels=()):
    with news(tmp_path / "lead.evalstudio", texts, task) as project:
        with project.step("Work"):
            project.store.fields.put("news", fields)
            for label in labels:
                project.put_label("news", label)
            for name, answers in people.items():
                project.add_layer("news", Layer(name, Role.ANNOTATOR))
                project.put_answers("news", name, dict(zip(ids(project), answers, strict=False)))
        return compare_annotators(project.store, "news", resampling=Resampling(200))


def row(agreement, metric, part="all", system="ana vs ben"):
    rows = agreement.results.rows
    (score,) = (r for r in rows if (r.metric, r.slice, r.system) == (metric, part, system))
    return score


def labelled(tmp_path, field, **people):
    answers = {name: [with_values(Answer(), field.name, v) for v in given] for name, given in people.items()}
    texts = [f"Text {n}" for n in range(max(map(len, people.values())))]
    return compared(tmp_path, "labels", texts, answers, replace(field, subject=Subject.ITEM))


@pytest.mark.parametrize(
    ("field", "metric", "published"),
    [
        (Field("x", tuple("12345")), "alpha_nominal", 0.743),
        (Field("x", tuple("12345"), ordered=True), "alpha_ordinal", 0.815),
        (Field("x", type=FieldType.NUMBER), "alpha_interval", 0.849),
        (Field("x", type=FieldType.TEXT), "alpha_nominal", 0.743),
        (Field("x", type=FieldType.ENTRY), "alpha_nominal", 0.743),
    ],
)
def test_each_type_has_its_level_of_measurement(tmp_path, field, metric, published):
    people = {name: [[value.strip(".")] for value in values] for name, values in RATERS.items()}
    agreement = labelled(tmp_path, field, **people)
    overall = row(agreement, metric, "field=x", "all")
    assert (overall.value, overall.n, agreement.headline) == (pytest.approx(published, abs=5e-4), 11, metric)
    assert overall.ci_low < overall.value < overall.ci_high
    same = row(agreement, "exact_agreement", "field=x", "A vs B")
    assert (same.value, same.n) == (pytest.approx(8 / 9), 9)
    assert "1 item for which only one person gave it" in " ".join(agreement.results.notes)


def test_the_note_counts_what_only_one_person_has_finished(tmp_path):
    agreement = labelled(tmp_path, Field("x", ("a", "b")), ana=["a", "b", "a"], ben=["a", "b"])
    assert re.search(r"Left out: 1 \w+ that only one person has finished", agreement.results.notes[0])


def test_an_ordered_field_goes_by_the_schemes_order_and_not_the_alphabets(tmp_path):
    steps = ("none", "few", "some", "many", "all")
    people = {
        name: [[] if v == "." else [steps[int(v) - 1]] for v in given] for name, given in RATERS.items()
    }
    agreement = labelled(tmp_path, Field("x", steps, ordered=True), **people)
    assert row(agreement, "alpha_ordinal", "field=x", "all").value == pytest.approx(0.815, abs=5e-4)


def test_several_choices_agree_in_part_and_none_is_an_answer(tmp_path):
    field = Field("x", tuple("abc"), type=FieldType.CHOICES)
    agreement = labelled(tmp_path, field, ana=["a", "ab", ""], ben=["ab", "bc", ""])
    # a to ab is 1 - 1/2 * 2/3, ab to bc is 1 - 1/3 * 1/3, and other unlike sets are 1 apart.
    observed = 2 * (2 / 3 + 8 / 9) / 6
    expected = 2 * (2 * 2 / 3 + 2 * 8 / 9 + 1 + 2 * 4) / (6 * 5)
    alpha = row(agreement, "alpha_masi", "field=x")
    assert (alpha.value, alpha.n) == (pytest.approx(1 - observed / expected), 3)


def test_agreement_on_spans_does_not_hide_that_every_attribute_differs(tmp_path):
    def answer(uses, *more):
        answer = marked(TEXTS[0], "Accra/LOC", "Lyon/LOC", *more)
        for span, use in zip([s for s in answer.spans if s.label == "LOC"], uses, strict=False):
            answer = with_values(answer, "use", [use], span)
        return answer

    people = {"ana": [answer("ab", "Mira/PER")], "ben": [answer("ba", "Mira/PER")]}
    agreement = compared(tmp_path, "ner", TEXTS, people, Field("use", ("a", "b"), labels=("LOC",)))
    assert row(agreement, "f1").value == row(agreement, "alpha_unitizing").value == 1
    figures = [
        row(agreement, name, "field=use") for name in ("exact_agreement", "cohen_kappa", "alpha_nominal")
    ]
    assert [(each.value, each.n) for each in figures] == [(0, 2), (-1, 2), (pytest.approx(-0.5), 2)]
    assert [item.gap for item in agreement.disputed] == [2]


def test_a_field_on_spans_that_nobody_shares_has_no_value(tmp_path):
    ana, ben = (marked(TEXTS[0], words) for words in ("Accra/LOC", "Lyon/LOC"))
    people = {
        "ana": [with_values(ana, "use", "a", ana.spans[0])],
        "ben": [with_values(ben, "use", "a", ben.spans[0])],
    }
    alpha = row(
        compared(tmp_path, "ner", TEXTS, people, Field("use", ("a", "b"))), "alpha_nominal", "field=use"
    )
    assert (alpha.value, alpha.n, alpha.reason) == (None, 0, "no span that both marked has a value from both")


def test_fields_on_chains_and_undirected_relations(tmp_path):
    def answer(way, sure, kinds):
        answer = chained(TEXTS[0], "Mira, Osei", "Lyon")
        relation = Relation(*[answer.spans[0].id, answer.spans[2].id][::way], "near")
        answer = with_values(replace(answer, relations=(relation,)), "sure", [sure], relation)
        for chain, kind in zip(answer.chains, kinds, strict=True):
            answer = with_values(answer, "kind", [kind], chain)
        return answer

    people = {"ana": [answer(1, "yes", "ab")], "ben": [answer(-1, "no", "aa")]}
    fields = (Field("sure", subject=Subject.RELATION), Field("kind", subject=Subject.CHAIN))
    near = Label("near", kind="relation", directed=False)
    agreement = compared(tmp_path, "coref", TEXTS, people, *fields, labels=[near])
    figures = [row(agreement, "exact_agreement", f"field={name}") for name in ("sure", "kind")]
    assert [(each.value, each.n) for each in figures] == [(0, 1), (0.5, 2)]
    assert row(agreement, "relation_f1").value == 1


def test_unitizing_alpha_runs_over_the_items_that_both_finished(tmp_path):
    """Krippendorff's (2004) example, cut into items, with one between them that ben has not finished."""

    def answer(*spans):
        return Answer(spans=tuple(Span(*span) for span in spans))

    unfinished = Answer(Status.IN_PROGRESS)
    first, middle = [(30, 90, "k"), (75, 145, "c")], answer((3, 9, "c"))
    people = {
        "ana": [answer(*first), middle, answer((0, 50, "k"), (70, 100, "c"))],
        "ben": [
            answer(first[0], (70, 150, "c")),
            unfinished,
            answer((0, 50, "k"), (55, 75, "c"), (100, 120, "c")),
        ],
        "cy": [unfinished, middle],
    }
    agreement = compared(tmp_path, "ner", ["x" * 150, "y" * 40, "z" * 150], people)
    values = [row(agreement, "alpha_unitizing", part).value for part in ("all", "label=c", "label=k")]
    assert values == pytest.approx([0.8591, 0.7286, 1], abs=5e-4)
    assert row(agreement, "alpha_unitizing", system="ben vs cy").value is None
    assert row(agreement, "alpha_unitizing", system="all").signature.startswith("pairs:pooled")


def test_the_report_gives_the_agreement(tmp_path):
    answer = marked(TEXTS[0], "Lyon/LOC")
    given = {"ana": "aabb", "ben": "abbb"}
    people = {name: [with_values(answer, "tone", tone) for tone in tones] for name, tones in given.items()}
    texts = [f"{TEXTS[0]} {number}" for number in range(4)]
    compared(tmp_path, "ner", texts, people, Field("tone", ("a", "b"), subject=Subject.ITEM))
    with Project(tmp_path / "lead.evalstudio") as project:
        for name, role in (("gold", Role.GOLD), ("model", Role.SYSTEM)):
            project.add_layer("news", Layer(name, role))
            project.put_answers("news", name, project.answers("news", "ana"))
        project.report(tmp_path / "report.html")
    section = (
        (tmp_path / "report.html").read_text(encoding="utf-8").partition("Agreement among annotators")[2]
    )
    # They agree on three of four, and would on half by chance.
    assert "Cohen's κ tone 0.500" in " ".join(html.unescape(re.sub("<[^>]*>", " ", section)).split())
