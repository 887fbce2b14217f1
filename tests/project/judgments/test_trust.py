"""The tutorial, attention checks, the table of judges and standardised ratings."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

import evalstudio
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.campaigns import Plan
from evalstudio.annotations.judgments import ErrorSpan, Outcome, Protocol
from evalstudio.core.scores import Metric
from evalstudio.core.text.damage import Damage, damaged
from evalstudio.metrics.human.consistency import Consistency
from evalstudio.metrics.human.ratings import MeanRatings, rating_scale
from evalstudio.project.campaigns.planning import CampaignSetup, forecast
from evalstudio.project.campaigns.running import start_campaign
from evalstudio.project.judgments.counting import leave_out_judges, standardise_ratings
from evalstudio.project.judgments.ranking import judges, judgments, rank
from evalstudio.project.judgments.rules import Rules
from evalstudio.project.judgments.session import JudgingSession
from evalstudio.project.judgments.tutorial import toggle_example
from evalstudio.project.results_table.building import results_table
from evalstudio.project.teamwork.merging import merge
from evalstudio.store.store import Store
from evalstudio.tasks.judges import JudgeRecord
from tests.judged import ADEQUACY, build, build_documents, given, merit, values

RATING = Metric("rating", "Rating", "", proportion=False, limits=(0, 100))


def judge_once(judging, merits):
    """Each merit is from 0 to 3."""
    spec, text = judging.rules.spec, judging.current.texts[0]
    if spec.paired:
        judging.prefer(Outcome.FIRST if merits[0] > merits[1] else Outcome.SECOND, 5)
        return
    if spec.marks_errors:
        judging.mark([ErrorSpan(0, 4, "major")] * (merits[0] == 0))
    if spec.edits:
        judging.post_edit(text if merits[0] else "Etwas ganz anderes.")
    for question in judging.questions:
        judging.answer(question, [str(1 + merits[0])])
    if spec.mean:
        judging.rate(1 + merits[0] if spec.stepped else 30 * merits[0], 5)
    else:
        judging.finish(5)


def work(store, judge, see=merit):
    """Returns the progress after each turn that is not in the tutorial."""
    judging, counts = JudgingSession(store, "de", judge), []
    with store.step("Judge"):
        while turn := judging.current:
            judge_once(judging, [see(text) for text in turn.texts])
            counts += [judging.progress().judged] * (turn.judgment.check != "tutorial")
    assert counts[-1] == judging.total
    return counts


def table(store):
    rows = judges(store, "de")
    return {row[0]: dict(zip(rows.columns, row, strict=True)) for row in rows.rows}


def planned(path, protocol, names=("Ana",), folder=None, documents=False, **plan):
    """Sixteen segments to score, and three more if there is a tutorial."""
    spare = 3 * plan.get("tutorial", True)
    store = Store(build_documents(path, [2] * 8 + [1] * spare) if documents else build(path, 16 + spare))
    rules = Rules(protocol, documents=documents, side_by_side=1 + documents)
    questions = (ADEQUACY,) * (protocol is Protocol.QUESTIONS)
    start_campaign(store, CampaignSetup("de", Plan(names, overlap=1, **plan), rules, questions), folder)
    return store


@pytest.mark.parametrize(
    "text",
    [
        "The committee will meet again on Tuesday, as planned.",
        "委员会将于星期二再次开会。",
        "委員会は火曜日に再び開かれます。",
        "คณะกรรมการจะประชุมอีกครั้งในวันอังคาร",
        "ستجتمع اللجنة مرة أخرى يوم الثلاثاء.",
        "समिति मंगलवार को फिर से बैठक करेगी।",
    ],
)
def test_any_script_can_be_damaged_with_its_own_characters(text):
    spoilt = {damaged(text, damage) for damage in Damage}
    assert len(spoilt - {text, None}) == len(Damage)
    assert all(set(each) <= set(text) and (each[0], each[-1]) == (text[0], text[-1]) for each in spoilt)
    assert damaged("Ja, gut.") is None


@pytest.mark.parametrize(
    ("protocol", "documents"),
    [(p, n % 2 == 1) for n, p in enumerate(Protocol)] + [(Protocol.PREFERENCE, True)],
)
def test_checks_tell_attention_from_laziness_and_enter_no_score(tmp_path, protocol, documents):
    # Sides follow from the ids, which this test's name seeds. Under one seed in fifty, a guesser passes.
    with planned(tmp_path / "a.evalstudio", protocol, ("Ana", "Lazy"), documents=documents) as store:
        # Progress gives no check away.
        assert work(store, "Ana") == list(range(1, 48 + 16 + 1))
        scores = [row.value for row in rank(store, "de").rows]
        work(store, "Lazy", lambda text: 2)
        ana, lazy = table(store).values()
    assert (ana["judgments"], ana["checks"], ana["checks_passed"], ana["checks_p"]) == (
        48,
        12,
        12,
        pytest.approx(2**-12),
    )
    assert (ana["repeats"], ana["consistency"]) == (4, 1)
    # One fair judge in 200 seems to favour a side.
    assert ana["assessment"].startswith(("Passed the checks", "Doubtful: favours"))
    assert lazy["assessment"].startswith("Doubtful: failed")
    plain = {"documents": documents, "tutorial": False, "checks": 0}
    with planned(tmp_path / "b.evalstudio", protocol, ("Ana", "Lazy"), **plain) as store:
        work(store, "Ana")
        assert [row.value for row in rank(store, "de").rows] == pytest.approx(scores)


@pytest.mark.parametrize("protocol", list(Protocol))
def test_the_tutorial_knows_its_answers(tmp_path, protocol):
    with planned(tmp_path / "a.evalstudio", protocol) as store:
        judging = JudgingSession(store, "de", "Ana")
        assert len(judging.lessons) == 3
        for _ in judging.lessons:
            turn = judging.current
            for right in (False, True):
                merits = [merit(text) for text in turn.texts]
                judge_once(judging, merits if right else [3 - each for each in merits])
                judging.return_to(turn)
                if right or not judging.rules.spec.edits or turn.judgment.post_edit is None:
                    assert judging.feedback().right is right
            judging.resume()
        assert (judging.current.judgment.check, judging.progress().judged, rank(store).rows) == ("", 0, ())


def taught_and_dealt(store, judge):
    taught = {lesson.page.items[0] for lesson in JudgingSession(store, "de", judge).lessons}
    work(store, judge)
    answers = store.answers.all("de", judge).items()
    return taught, {item for item, answer in answers if any(not j.check for j in answer.judgments)}


@pytest.mark.parametrize("goal", ["even", "rank"])
@pytest.mark.parametrize("handed_out", [False, True])
def test_no_segment_of_the_tutorial_is_scored(tmp_path, goal, handed_out):
    with Store(build_documents(tmp_path / "p.evalstudio", [3] * 5)) as store:
        setup = CampaignSetup("de", Plan(("Ana",), goal=goal, checks=0), Rules())
        assert "The tutorial takes 3 segments, which nobody scores." in forecast(store, setup).notes
        files = start_campaign(store, setup, tmp_path if handed_out else None)
        in_project = {lesson.page.items[0] for lesson in JudgingSession(store, "de", "Ana").lessons}
        with Store(files[0].path if files else store.path) as own:
            taught, scored = taught_and_dealt(own, "Ana")
    assert len(taught) == 3 and taught == in_project and scored and not taught & scored
    assert goal == "rank" or len(scored) == 12


def test_a_small_set_is_scored_whole_unless_the_lead_gives_examples(tmp_path):
    with Store(build(tmp_path / "p.evalstudio", 12)) as store:
        setup = CampaignSetup("de", Plan(("Ana",), checks=0), Rules())
        whole = forecast(store, setup)
        assert (whole.segments, whole.plan.tutorial) == (12, False) and "no tutorial" in " ".join(whole.notes)
        lead = JudgingSession(store, "de", "Lead")
        lead.prefer(Outcome.FIRST, 5)
        lead.back()
        toggle_example(store, "de", "Lead", lead.current)
        start_campaign(store, setup)
        taught, scored = taught_and_dealt(store, "Ana")
        assert taught == {lead.current.item} and scored == set(store.items.ids("de")) - taught


def test_a_hand_out_teaches_the_leads_examples_and_hides_its_checks(tmp_path):
    with Store(build(tmp_path / "p.evalstudio", 40, protocol=Protocol.SCORE)) as store:
        lead = JudgingSession(store, "de", "Lead")
        lead.comment("Mind the tense.")
        lead.rate(40)
        lead.back()
        assert toggle_example(store, "de", "Lead", lead.current)
        setup = CampaignSetup("de", Plan(("Ana", "Ben"), judgments=130, overlap=0), Rules(Protocol.SCORE))
        for handout in start_campaign(store, setup, tmp_path):
            with Store(handout.path) as own:
                judging = JudgingSession(own, "de", handout.annotator)
                assert (len(judging.lessons), judging.current.texts) == (1, lead.current.texts)
                for score, right in ((56, False), (55, True)):
                    judging.rate(score)
                    judging.back()
                    assert judging.feedback().right is right
                assert judging.feedback().explanation.endswith("Mind the tense.")
                work(own, handout.annotator)
                assert (
                    "check" not in judgments(own, "de").columns
                    and table(own)[handout.annotator]["checks"] == 0
                )
            merge(store, [handout.path])
        assert [row["checks_passed"] for row in table(store).values()].count(12) == 2
        assert sum(len(given(store, name)) - 1 for name in ("Ana", "Ben")) <= 130
        assert "Tutorial" not in [layer.name for layer in store.layers.all("de")]


def test_checks_keep_their_places_while_a_goal_deals_more_pages(tmp_path):
    with planned(tmp_path / "a.evalstudio", Protocol.PREFERENCE, goal="rank", judgments=60) as store:
        for _ in range(70):
            if turn := (judging := JudgingSession(store, "de", "Ana")).current:
                judge_once(judging, [merit(text) for text in turn.texts])
        ana = table(store)["Ana"]
    assert judging.current is None and 8 <= ana["checks"] == ana["checks_passed"] <= 12


def test_a_judge_is_left_out_in_the_signature_and_comes_back_by_undo(tmp_path, cli):
    chance = random.Random(1)
    with planned(path := tmp_path / "a.evalstudio", Protocol.SCORE, ("Ana", "Ben", "Cy")) as store:
        for name, see in {"Ana": merit, "Ben": merit, "Cy": lambda text: chance.randint(0, 3)}.items():
            work(store, name, see)
        before = rank(store)
        assert "Doubtful judges count in these scores: Cy (failed" in before.notes[-1]
        assert "disagrees with the others" in table(store)["Cy"]["assessment"]
        leave_out_judges(store, "de", ["Cy"])
        standardise_ratings(store, "de")
        assert values(after := rank(store), "rating") == pytest.approx({"alpha": 90, "beta": 60, "gamma": 30})
        assert "|standardised:judge|without:Cy|" in after.rows[0].signature
        caption = results_table(store, metrics=["rating"]).printed.caption
        assert "|judges-left-out:1|" in caption and "Cy" not in caption
        assert (table(store)["Ana"]["agreement"], table(store)["Cy"]["counted"]) == (pytest.approx(1), "no")
        store.history.undo()
        store.history.undo()
        assert rank(store) == before
    rows = json.loads(cli("rank", path, "--leave-out=Cy", "--standardise", "--json").stdout)
    assert [row["signature"] for row in rows] == [row.signature for row in after.rows]
    assert "no judge named 'Di'" in cli("rank", path, "--leave-out=Di", code=1).stderr


def test_a_scripts_settings_for_a_ranking_take_effect_or_are_refused(tmp_path):
    with planned(path := tmp_path / "a.evalstudio", Protocol.SCORE, ("Ana", "Ben"), checks=0) as store:
        work(store, "Ana")
        work(store, "Ben")
    refused = {
        "no setting 'standardize'": {"standardize": True},
        "standardise cannot be 'true'": {"standardise": "true"},
        "no score 'ratin'": {"margin_ratin": 3},
    }
    with evalstudio.open(path) as project:
        assert "|standardised:judge|" in project.rank(settings={"standardise": True}).signature[0]
        rows = project.rank(settings={"analysis": "sequential", "margin_rating": 0})
        assert "|margin:0|" in rows.signature[0]
        for message, settings in refused.items():
            for method in (project.rank, project.correlate):
                with pytest.raises(evalstudio.InputError, match=message):
                    method("de", settings=settings)


@pytest.mark.parametrize(
    ("passed", "checks", "said"),
    # P(at least 5 of 5 | 1/2) = 0.031; P(at most 9 of 12 | 0.9) = 0.111; P(at most 8 of 12 | 0.9) = 0.026.
    [
        (5, 5, "Passed"),
        (4, 4, "Too few"),
        (9, 12, "Too few"),
        (8, 12, "Doubtful"),
        (21, 30, "Doubtful"),
        (70, 100, "Passed"),
    ],
)
def test_checks_are_tested_against_chance_and_against_attention(passed, checks, said):
    record = JudgeRecord("Ana", 50, 0, 5.0, Consistency(0, 0, 0, 0), checks, passed, 0, None, True)
    assert record.assessment([record]).startswith(said)
    hasty = replace(record, seconds=1.0, consistency=Consistency(0, 0, 5, 25))
    doubts = hasty.doubts([record, hasty])
    assert "favours the right" in doubts and ("very fast" in doubts) == (passed < 10 and checks != 5)


def rated(cells, noise=0.0, count=20, seed=0):
    chance = random.Random(seed)
    rows = [
        (100 * place + n, system, level + chance.gauss(0, noise), judge)
        for place, (judge, system, level) in enumerate(cells)
        for n in range(count)
    ]
    return MeanRatings.of(RATING, "abc", rows)


def test_standardising_takes_out_severity_and_keeps_the_systems_apart():
    # The systems are 10 apart. A harsh judge saw the better two, and one 30 more lenient the worse two.
    ratings = rated([("harsh", "a", 60), ("harsh", "b", 50), ("kind", "b", 80), ("kind", "c", 70)])
    assert ratings.scores().values.tolist() == [60, 65, 70]
    assert ratings.standardised().scores().values.tolist() == pytest.approx([75, 65, 55])
    # With no system in common, nothing tells a harsh judge from a bad system.
    apart = rated([("one", "a", 80), ("other", "b", 50)]).standardised()
    assert apart.scores().values.tolist() == pytest.approx([80, 50])


def test_standardising_evens_out_spread_and_leaves_the_sequential_evidence_alone():
    rows = [
        (n, system, 50 + stretch * (level + (-1) ** n), judge)
        for judge, stretch in (("wide", 7), ("narrow", 1))
        for system, level in (("a", 1), ("b", -1))
        for n in range(2000)
    ]
    ratings = MeanRatings.of(RATING, "ab", rows)
    fit = ratings.standardised()
    # The pooled spread is the root of (49 + 1) / 2.
    assert np.abs(fit.standardisation.values - 50).max() == pytest.approx(10, abs=0.05)
    assert np.nanmean(fit.means, axis=0).tolist() == pytest.approx([55, 45], abs=0.1)
    scale = rating_scale(RATING)
    assert fit.comparisons(scale).lead.tolist() == ratings.comparisons(scale).lead.tolist()


def test_intervals_allow_for_severities_that_rest_on_few_ratings():
    # Only three ratings of b link the judges, so a less c has a standard error of 10 * sqrt(1/3 + 3/100).
    ratings = rated([("one", "a", 53), ("one", "b", 50), ("other", "c", 47), ("other", "b", 50)], 10, 100)
    linked = MeanRatings.of(RATING, "abc", ratings.rows[:303])
    plain, standardised = linked.scores(), linked.standardised().scores()
    assert (standardised.high - standardised.low)[2] > 2 * (plain.high - plain.low)[2]


def test_checks_are_not_spent_on_outputs_too_short_to_damage(tmp_path):
    with Store(build_documents(tmp_path / "p.evalstudio", [1] * 60)) as store:
        short = {item: Answer(texts=("Ja.",)) for item in store.items.ids("de")[::2]}
        store.answers.put_many("de", "alpha", short)
        rules = Rules(Protocol.SCORE, side_by_side=3)
        start_campaign(store, CampaignSetup("de", Plan(("Ana",), tutorial=False, checks=18), rules))
        work(store, "Ana")
        assert sum(j.check == "damaged" for j in given(store, "Ana")) == 18
