"""Rating studies: balanced and blind lists, ratings that come back, and their figures beside a model's."""

import math
import sqlite3
from collections import Counter
from dataclasses import replace
from itertools import groupby, product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.readings import Reading
from evalstudio.core.conditions import Condition, make_pair, make_suite_item
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.errors import InputError
from evalstudio.formats.acceptability import read_fillers, read_frequencies, word_form
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table_writer import write_table
from evalstudio.metrics.acceptability import Unigrams, mean_with_interval, sentence_scores
from evalstudio.project.acceptability import views
from evalstudio.project.acceptability.comparing import compare_with_people
from evalstudio.project.acceptability.handing_out import StudyPlan, add_raters, plan_trials, start_study
from evalstudio.project.acceptability.importing import import_frequencies, import_ratings
from evalstudio.project.acceptability.lists import first_lists, longest_run, pseudo_random_order
from evalstudio.project.teamwork.handing_out import hand_out
from evalstudio.project.teamwork.rounds import withdraw_round
from evalstudio.store.copies import write_copy
from evalstudio.store.merge import merge_files
from evalstudio.store.store import Store
from evalstudio.store.word_frequencies import get_frequencies
from tests.projects import building

NOUNS = ["dogs", "cats", "owls", "bees"]
BITS = [(10, 14), (12, 13), (11, 18), (16, 15)]
"""The model's surprisal of each pair's good and bad sentence."""


def build_pairs(path):
    with building(path) as project:
        project.add_dataset(Dataset("agreement", "pairs"))
        pairs = [
            make_pair([Condition(f"The {noun} sleep."), Condition(f"The {noun} sleeps.")], f"pair-{noun}")
            for noun in NOUNS
        ]
        project.add_layer("agreement", Layer("tiny-lm", Role.SYSTEM))
        for item, bits in zip(project.add_items("agreement", pairs), BITS, strict=True):
            readings = tuple(Reading(each, tokens=((0, 3, 2.0), (3, 14, each - 2.0))) for each in bits)
            project.put_answer("agreement", "tiny-lm", item.id, Answer(readings=readings))
    return path


@pytest.fixture
def store(tmp_path):
    with Store(build_pairs(tmp_path / "study.evalstudio")) as opened:
        yield opened


@pytest.fixture
def table(tmp_path):
    def write(text, name="survey.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return Source(tmp_path / name)

    return write


def answer(handout, respond):
    with Store(handout.path) as own:
        (study,) = own.datasets.all()
        (field,) = own.fields.all(study.name)
        for item in own.items.all(study.name):
            value = FieldValue(field.name, str(respond(item.text)))
            own.answers.put(study.name, handout.annotator, item.id, Answer(field_values=(value,)))
    return handout.path


def texts_in(handout):
    with Store(handout.path) as own:
        return [item.text for item in own.items.all(own.datasets.all()[0].name)]


@given(st.lists(st.integers(1, 6), max_size=40))
def test_lists_make_a_latin_square(sizes):
    lists = first_lists(sizes)
    assert [sorted(own) for own in lists] == [list(range(size)) for size in sizes]
    for size in set(sizes):
        for number in range(size):
            shown = Counter(own.index(number) for own in lists if len(own) == size)
            counts = [shown[version] for version in range(size)]
            assert max(counts) - min(counts) <= 1


@settings(max_examples=400)
@given(st.lists(st.sampled_from(["a", "a", "b", "c", "d", None]), max_size=40), st.integers())
def test_an_order_keeps_conditions_apart_where_it_can(conditions, seed):
    order = pseudo_random_order(conditions, Random(seed))
    assert sorted(order) == list(range(len(conditions)))
    runs = [len(list(run)) for name, run in groupby(conditions[index] for index in order) if name]
    assert max(runs, default=0) <= longest_run(conditions)
    counts = Counter(filter(None, conditions))
    has_room = len(counts) != 2 or 2 * conditions.count(None) >= counts.total()
    if counts and has_room and 2 * max(counts.values()) <= len(conditions) + 1:
        assert max(runs) == 1


def test_two_conditions_without_fillers_do_not_simply_alternate():
    conditions = ["good", "bad"] * 20
    shown = [conditions[index] for index in pseudo_random_order(conditions, Random(0))]
    assert len(set(shown[::2])) == 2


def test_a_suites_raters_see_each_item_once_and_each_condition_equally(store, table, tmp_path):
    names = [f"{gap}_{length}" for gap, length in product(("island", "plain"), ("long", "short"))]
    store.datasets.add(Dataset("islands", "suites", {"predictions": "secret formula"}))
    store.items.add(
        "islands",
        [
            make_suite_item(
                [Condition.of_regions(name, [("verb", f"{n} {k}")]) for k, name in enumerate(names)]
            )
            for n in range(8)
        ],
    )
    plan = StudyPlan("islands", fillers=table("One more.\n\nAnd, another.\n", "fillers.txt"))
    handouts = start_study(store, plan, ["a", "b", "c"], tmp_path / "out")
    handouts += add_raters(store, "Sentence ratings", ["d"], tmp_path / "out")
    seen = Counter()
    for handout in handouts:
        texts = texts_in(handout)
        targets = [text.split() for text in texts if text[0].isdigit()]
        assert sorted(item for item, _ in targets) == list("01234567")
        assert Counter(condition for _, condition in targets) == dict.fromkeys("0123", 2)
        seen.update(texts)
        assert not any(
            word in handout.path.read_bytes() for word in (b"island", b"secret formula", b"filler")
        )
    assert seen.pop("One more.") == seen.pop("And, another.") == 4
    assert list(seen.values()) == [1] * 32


@pytest.mark.parametrize("method", ["rating", "choice"])
def test_a_hand_out_gives_nothing_away(store, tmp_path, method):
    for handout in start_study(store, StudyPlan("agreement", method), ["Ann", "Bo"], tmp_path):
        content = handout.path.read_bytes()
        assert not any(word in content for word in (b"ungrammatical", b"tiny-lm", b"pair-", b"agreement"))
        file = sqlite3.connect(handout.path)
        assert file.execute("SELECT count(*) FROM items WHERE meta IS NOT NULL").fetchone() == (0,)
        assert file.execute("SELECT count(*) FROM readings").fetchone() == (0,)
        file.close()
        assert sum(text.endswith("sleep.") for text in texts_in(handout)) == 2


def test_no_other_hand_out_shows_a_rater_both_versions(store, tmp_path):
    start_study(store, StudyPlan("agreement"), ["Ann"], tmp_path)
    with Store(hand_out(store, "Bo", tmp_path / "all.evalstudio").path) as own:
        assert [dataset.name for dataset in own.datasets.all()] == ["agreement"]
    with pytest.raises(InputError, match="Hand out for ratings"):
        hand_out(store, "Cy", tmp_path / "study only.evalstudio", "Sentence ratings")
    with pytest.raises(InputError, match="has had a list"):
        add_raters(store, "Sentence ratings", ["ann"], tmp_path)


def test_a_suites_choices_differ_in_one_factor_and_their_intervals_stay_within_the_scale(store, table):
    store.datasets.add(Dataset("2x2", "suites"))
    names = ("a_x", "a_y", "b_x", "b_y")
    conditions = [[Condition.of_regions(name, [("all", f"{name} {key}")]) for name in names] for key in "12"]
    store.items.add("2x2", [make_suite_item(own, key) for own, key in zip(conditions, "12", strict=True)])
    trials = plan_trials(store, StudyPlan("2x2", "choice"))
    assert sorted({" ".join(sorted(t.text.split()[1::3])) for t in trials}) == [
        "a_x a_y",
        "a_x b_x",
        "a_y b_y",
        "b_x b_y",
    ]
    import_ratings(
        store, "2x2", table("rater,item,condition,other condition,chosen\nA,1,a_x,a_y,1\nA,2,a_x,a_y,2\n")
    )
    means = views.condition_blocks(compare_with_people(store, "2x2"), None)[-1]
    assert [tuple(row) for row in means.table.rows] == [("a_x over a_y", 2, 50, 0, 100)]


def test_a_withdrawn_list_goes_to_the_next_rater(store, tmp_path):
    first, _ = start_study(store, StudyPlan("agreement"), ["Ann", "Bo"], tmp_path)
    withdraw_round(store, "Sentence ratings", 1, "Ann")
    (heir,) = add_raters(store, "Sentence ratings", ["Cy"], tmp_path)
    assert sorted(texts_in(heir)) == sorted(texts_in(first))


def test_merged_ratings_are_standardised_with_the_fillers(store, table, tmp_path):
    plan = StudyPlan("agreement", fillers=table("Filler.\n", "fillers.txt"))
    ann, bo, cy = start_study(store, plan, ["Ann", "Bo", "Cy"], tmp_path)
    assert compare_with_people(store, "agreement").awaited == 3
    # Ann gives 6, 6, 2, 2 and 4: mean 4, deviation 2. Bo gives 7, 7, 7, 7 and 2: mean 6, deviation √5.
    files = [
        answer(ann, lambda text: 4 if text == "Filler." else 2 if "sleeps" in text else 6),
        answer(bo, lambda text: 2 if text == "Filler." else 7),
        answer(cy, lambda text: 5),
    ]
    merge_files(store, files)
    result = compare_with_people(store, "agreement")
    for trial in result.trials:
        by_ann = trial.sentences[0] in texts_in(ann)
        expected = (1 if trial.condition == "grammatical" else -1) if by_ann else 1 / math.sqrt(5)
        assert (trial.raters, trial.people) == (1, pytest.approx(expected))
    assert len(result.trials) == 8
    assert "never vary cannot be standardised: Cy." in result.notes[0]


@pytest.mark.parametrize("undone", [False, True])
def test_forced_choices_follow_the_sentence_and_not_its_side(store, tmp_path, undone):
    def choose(text):
        first_is_good = text.split("\n")[0].endswith("sleep.")
        return 1 if first_is_good != ("cats" in text) else 2

    handouts = start_study(store, StudyPlan("agreement", "choice"), ["Ann", "Bo"], tmp_path)
    if undone:
        store.history.undo()
    merge_files(store, [answer(handout, choose) for handout in handouts])
    result = compare_with_people(store, "agreement")
    assert [trial.people for trial in result.trials] == [100, 0, 100, 100]
    assert [trial.scores["tiny-lm", "sum"] for trial in result.trials] == [4, 1, 7, -1]
    correlation = result.correlations["tiny-lm", "sum"]
    assert correlation.accuracy == 0.5
    assert correlation.pearson == pytest.approx(stats.pearsonr([100, 0, 100, 100], [4, 1, 7, -1])[0])


RATINGS = [7, 2, 6, 3, 5, 1, 7, 1]
SURVEY = "Participant,Item,Condition,Response\n" + "".join(
    f"P1,pair-{noun},{name},{value}\n"
    for (noun, name), value in zip(product(NOUNS, ("Good", "bad")), RATINGS, strict=True)
)


def test_a_surveys_ratings_stand_beside_the_models_scores(store, table, tmp_path):
    notes = import_ratings(
        store, "agreement", table(SURVEY + "P1,1,filler,4\nP1,2,practice,1\nP1,3,filler,\n")
    )
    assert notes[0] == "Imported 9 ratings by 1 rater, 1 of them of fillers."
    result = compare_with_people(store, "agreement")
    people, model = stats.zscore([*RATINGS, 4], ddof=1)[:8], [-bits for pair in BITS for bits in pair]
    assert [trial.people for trial in result.trials] == pytest.approx(people)
    correlation = result.correlations["tiny-lm", "sum"]
    expected = (stats.pearsonr(people, model)[0], stats.kendalltau(people, model)[0], 0.75)
    assert correlation.values == pytest.approx(expected)
    assert correlation.intervals[0][0] < correlation.pearson < correlation.intervals[0][1]
    assert views.parting(result, ("tiny-lm", "sum"))[0][0].sentences == ("The bees sleep.",)
    means = views.condition_blocks(result, ("tiny-lm", "sum"))[-1].table
    assert [(row[0], row[2], row[-1]) for row in means.rows] == [
        ("grammatical", 6.25, -12.25),
        ("ungrammatical", 1.75, -15),
    ]
    write_table(result.response_table(), tmp_path / "answers.csv")
    store.history.undo()
    import_ratings(store, "agreement", Source(tmp_path / "answers.csv"))
    assert compare_with_people(store, "agreement").sentence_table() == result.sentence_table()


@pytest.mark.parametrize(
    "text",
    [
        "rater,item,choice\nA,pair-dogs,good\nB,pair-dogs,bad\nC,pair-dogs,The dogs sleep.\nA,f1,filler\n",
        "rater,item,condition 1,condition 2,response\n"
        "A,pair-dogs,bad,good,2\nB,pair-dogs,bad,good,1\nC,pair-dogs,good,bad,1\n",
    ],
)
def test_forced_choices_are_imported_and_their_own_table_too(store, table, tmp_path, text):
    import_ratings(store, "agreement", table(text))
    result = compare_with_people(store, "agreement")
    (trial,) = result.trials
    assert (trial.condition, trial.people) == ("grammatical over ungrammatical", pytest.approx(200 / 3))
    write_table(result.response_table(), tmp_path / "again.csv")
    with pytest.raises(InputError, match="already"):
        import_ratings(store, "agreement", Source(tmp_path / "again.csv"))


def test_a_number_is_no_choice_unless_the_sides_are_given(store, table):
    with pytest.raises(InputError, match="which sentence '1' stands for"):
        import_ratings(store, "agreement", table("rater,item,condition,choice\nA,pair-dogs,good,1\n"))


def test_a_later_download_replaces_an_earlier_and_other_people_join(store, table):
    import_ratings(store, "agreement", table(SURVEY))
    with pytest.raises(InputError, match="already"):
        import_ratings(store, "agreement", table(SURVEY, "copy.csv"))
    import_ratings(store, "agreement", table(SURVEY + "P2,pair-dogs,good,5\nP2,pair-cats,bad,1\n"))
    assert [trial.raters for trial in compare_with_people(store, "agreement").trials][:2] == [2, 1]
    import_ratings(store, "agreement", table("rater,item,condition,rating\nP1,pair-dogs,good,90\nP1,f,x,3\n"))
    first = compare_with_people(store, "agreement").trials[0]
    assert (first.raters, first.rating) == (3, None)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("P1,pair-dogs,plural,3,", "line 3: The item pair-dogs has no condition 'plural'"),
        ("P1,pair-dogs,good,3,", "line 3: P1 rated this sentence on line 2 too"),
        ("P1,pair-cats,good,3,The cats sleeps.", "line 3: .* is another sentence"),
        ("P1,pair-cats,good,fine,", "line 3: 'fine' .* is not a number"),
        (",pair-cats,good,3,", "line 3: This rating has no rater"),
    ],
)
def test_a_doubtful_row_stops_the_import(store, table, row, cause):
    with pytest.raises(InputError, match=cause):
        import_ratings(
            store, "agreement", table(f"rater,item,condition,rating,sentence\nP1,pair-dogs,good,5,\n{row}\n")
        )
    assert len(store.datasets.all()) == 1


def test_ratings_of_an_edited_sentence_and_flagged_ones_do_not_count(store, table):
    import_ratings(store, "agreement", table(SURVEY))
    dogs = store.items.all("agreement")[0]
    store.items.replace(dogs.id, replace(dogs, text="The dogs bark."))
    trial = next(item for item in store.items.all("survey") if item.text == "The owls sleep.")
    flagged = replace(store.answers.get("survey", "P1", trial.id), status=Status.FLAGGED)
    store.answers.put("survey", "P1", trial.id, flagged)
    result = compare_with_people(store, "agreement")
    assert len(result.trials) == 6
    assert "flagged" in result.notes[0]
    assert "1 answer about sentences since edited" in result.notes[1]


def test_slor_by_hand(store, table, tmp_path):
    import_ratings(store, "agreement", table(SURVEY))
    write_copy(store.file, tmp_path / "copy.evalstudio")
    with Store(tmp_path / "copy.evalstudio") as copy:
        import_frequencies(
            copy, "agreement", table("word,count\nthe,6\nThe,2\ndogs,4\nsleep,3\nof,1\n", "words.csv")
        )
    merge_files(store, [tmp_path / "copy.evalstudio"])
    result = compare_with_people(store, "agreement")
    # Of 16 words, `the` is 1 bit and `dogs` 2. `sleeps` is unknown, and so as rare as `of`: 4 bits.
    assert result.trials[1].scores == {
        ("tiny-lm", "sum"): -14,
        ("tiny-lm", "mean"): -7,
        ("tiny-lm", "slor"): -7 / 3,
    }
    assert "lacks 4 of 7 words" in result.slor_note
    store.history.undo()
    assert get_frequencies(store, "agreement") == ("", {})


def test_words_are_as_the_table_has_them():
    unigrams = Unigrams({"doesn't": 1, "北京": 1, "mr.": 1}, word_form)
    assert unigrams.words("Mr. Li doesn’t, can't.") == ["mr", "li", "doesn't", "can", "t"]
    assert unigrams.words("去北京。") == ["去", "北京"]


@pytest.mark.parametrize(
    ("run", "surprisal", "first", "expected"),
    [
        ({"reduction": "mean"}, 3.0, 2.0, {"sum": -6, "mean": -3, "slor": -2}),
        ({"method": "target"}, 4.0, 2.0, {"sum": -6, "mean": -3, "slor": -2}),
        ({"method": "target"}, 4.0, None, {}),
        ({"start": "no"}, 4.0, None, {"sum": -4, "mean": -4}),
    ],
)
def test_scores_are_the_whole_sentences_however_the_model_was_run(run, surprisal, first, expected):
    reading = Reading(surprisal, tokens=((0, 1, first), (1, 3, 4.0)))
    assert sentence_scores("a b", reading, run, Unigrams({"a": 5, "b": 5}, word_form)) == expected


def test_a_means_interval_is_students():
    values = [1.0, 2, 4, 9]
    assert mean_with_interval(values)[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "the 30\nnull 2\n"),
        ("a.txt", "     30 the\n      2 null\n"),
        ("a.csv", "word,count\nthe,30\nnull,2\nTotal,32\n"),
        ("a.tsv", "the\t30\nnull\t2\n"),
        ("a.csv", '"","word","freq"\n"1","the",30\n"2","null",2\n'),
        ("a.txt", "Word\tFREQcount\tCDcount\nThe\t30\t9\nnull\t2\t1\n"),
    ],
)
def test_frequency_lists_as_they_come(table, name, text):
    assert read_frequencies(table(text, name)) == {"the": 30, "null": 2}


def test_a_point_among_whole_counts_is_not_taken_for_decimals(table):
    with pytest.raises(InputError, match=r"line 2: .* decimals or thousands"):
        read_frequencies(table("word;count\nthe;22.000\ndogs;41\n"))


def test_fillers_as_they_come(table):
    assert read_fillers(table('"Well, no."\n', "a.txt"), 1) == [("Well, no.",)]
    assert read_fillers(table("id,sentence\n1,One.\n2,Two.\n"), 1) == [("One.",), ("Two.",)]
    assert read_fillers(table("A.\tB.\nC.\tD.\n", "a.txt"), 1) == [("A.",), ("D.",)]
    with pytest.raises(InputError, match="line 2"):
        read_fillers(table("A.\tB.\nC.\n", "a.txt"), 2)
