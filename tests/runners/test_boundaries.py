"""The word-boundary correction, against the papers' formula worked out on a network's own logits."""

import math
import re

import pytest

from evalstudio.annotations.reading_pieces import split_reading
from evalstudio.annotations.readings import region_surprisals
from evalstudio.core.conditions import Condition, make_pair
from evalstudio.core.conventions import Convention
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import Model
from evalstudio.runners.surprisal import inspect_texts, scoring_provenance
from tests.runners.tiny import TEXTS, bits_of, both_ways, loaded, read_conditions, save_tiny, up_to

torch = pytest.importorskip("torch")
TARGET = Convention(method="target")
PLAIN = Convention(method="target", boundary="none")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("gpt2"))


@pytest.fixture
def causal(folder):
    return loaded(folder)


def with_tokenizer(folder, trained):
    import transformers

    save_tiny(folder)
    trained.train_from_iterator(TEXTS, vocab_size=90, special_tokens=["<s>", "<unk>"], show_progress=False)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=trained._tokenizer, bos_token="<s>"
    ).save_pretrained(folder)
    return loaded(str(folder))


def words_of(model, text, convention=None):
    (reading,) = read_conditions(model, [[Condition(text)]], convention or Convention())[0]
    regions = [word.span() for word in re.finditer(r"\S+", text)]
    return [region.bits for region in region_surprisals(reading, text, regions)]


def targets(model, before, forms, after, convention=TARGET):
    pair = [Condition.around(before, form, after) for form in forms]
    return [reading.surprisal for reading in read_conditions(model, [pair], convention)[0]]


def test_the_first_a_middle_and_the_last_word(causal):
    totals = [up_to(causal, "", "[^Ġ]"), *(up_to(causal, t) for t in ("The", "The xqz,", "The xqz, keys."))]
    expected = [totals[n + 1] - totals[n] for n in range(3)]
    assert words_of(causal, "The xqz, keys.") == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("after", [" here.", ""])
def test_a_target_must_end_and_so_gains_nothing_by_being_a_prefix(causal, after):
    expected = [up_to(causal, f"The {form}") - up_to(causal, "The") for form in ("dog", "dogs")]
    assert targets(causal, "The ", ("dog", "dogs"), after) == pytest.approx(expected, abs=1e-4)


def test_before_punctuation_anything_but_more_of_the_word_ends_a_target(causal):
    def ends_word(name):
        spelling = causal.tokenizer.convert_tokens_to_string([name])
        return spelling[0].isspace() or re.match(r"[!-/:-@[-`{-~]", spelling)

    bits, following = bits_of(causal, "The dog")
    expected = (
        bits - math.log2(sum(p for name, p in following.items() if ends_word(name))) - up_to(causal, "The")
    )
    assert targets(causal, "The ", ("dog", "dogs"), ".")[0] == pytest.approx(expected, abs=1e-4)


def test_a_target_that_ends_inside_a_word_has_no_boundary_there(causal):
    expected = bits_of(causal, "The xq")[0] - up_to(causal, "The")
    assert targets(causal, "The ", ("xq", "qx"), "z.")[0] == pytest.approx(expected, abs=1e-4)


def test_targets_that_begin_differently_keep_the_cost_of_their_beginnings(causal):
    pair = [Condition("We, dog x", (2, 7)), Condition("We dog x", (3, 6))]
    comma, space = read_conditions(causal, [pair], TARGET)[0]
    expected = up_to(causal, "We, dog") - up_to(causal, "We dog")
    assert comma.surprisal - space.surprisal == pytest.approx(expected, abs=1e-4)


def regions_of(model, *sentences):
    conditions = [
        Condition.of_regions(f"c{number}", list(zip("abcd", sentence.split("|"), strict=False)))
        for number, sentence in enumerate(sentences)
    ]
    readings = read_conditions(model, [conditions], Convention())[0]
    return [
        [region.bits for region in region_surprisals(reading, each.text, [r[1:] for r in each.regions])]
        for each, reading in zip(conditions, readings, strict=True)
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ("The dog||keys", "The dog|,|keys"),
        ("The dog|keys", "The dog|, keys"),
        ("The dog||keys", "The dog|here|, keys"),
        ("The (dog)||keys", "The (dog)|,|keys"),
        ("The dog|", "The dog|."),
    ],
)
def test_a_region_has_one_surprisal_whatever_follows_it(causal, sentences):
    one, other = regions_of(causal, *sentences)
    assert one[0] == pytest.approx(other[0], abs=1e-4)


def test_only_where_some_condition_has_a_comma_does_punctuation_end_a_region(causal):
    _, plain = regions_of(causal, "The|dog|, keys", "The|dogs|keys")
    ending = targets(causal, "The ", ("dogs", "dog"), ".")[0]
    first = up_to(causal, "The") - up_to(causal, "", "[^Ġ]")
    rest = up_to(causal, "The dogs keys") - up_to(causal, "The") - ending
    assert plain == pytest.approx([first, ending, rest], abs=1e-4)


def test_a_word_of_a_pair_has_one_surprisal_whatever_follows_it(causal):
    texts = ["The dog, keys", "The dog keys"]
    readings = read_conditions(causal, [[Condition(text) for text in texts]], Convention())[0]
    one, other = (split_reading(*each, words=True)[1].surprisal for each in zip(texts, readings, strict=True))
    assert one == pytest.approx(other, abs=1e-4)
    for typed, reading in zip(inspect_texts(causal, texts, Convention()), readings, strict=True):
        assert [at.boundary_after for at in typed] == pytest.approx(reading.boundaries[1:], abs=1e-4)


def test_a_script_without_spaces_is_not_corrected(causal):
    given = ("我们看到", ("猫", "猫们"), "。")
    assert targets(causal, *given) == pytest.approx(targets(causal, *given, PLAIN), abs=1e-4)
    assert words_of(causal, "猫。") == pytest.approx([bits_of(causal, "猫。")[0]], abs=1e-4)


def test_regions_add_up_and_an_empty_one_has_nothing(causal):
    text = "The keys, xqz here."
    (reading,) = read_conditions(causal, [[Condition(text)]], Convention())[0]
    regions = region_surprisals(reading, text, [(0, 8), (8, 9), (9, 9), (10, 12), (12, 19)])
    assert regions[2] == (0, 0)
    assert sum(region.bits for region in regions) == pytest.approx(sum(words_of(causal, text)), abs=1e-4)


def test_without_a_start_token_the_first_word_has_no_surprisal(causal):
    first, second = words_of(causal, "The keys", Convention(start="no"))
    assert first is None
    assert second > 0


def test_sentencepiece_marks_the_first_word_too(tmp_path):
    from tokenizers import SentencePieceBPETokenizer

    model = with_tokenizer(tmp_path, SentencePieceBPETokenizer())
    totals = [up_to(model, text, "▁|<.+>") for text in ("", "The", "The dogs")]
    expected = [totals[1] - totals[0], totals[2] - totals[1]]
    assert words_of(model, "The dogs") == pytest.approx(expected, abs=1e-4)


def test_tokens_that_mark_the_ends_of_words_need_no_correction(tmp_path):
    from tokenizers import CharBPETokenizer

    model = with_tokenizer(tmp_path, CharBPETokenizer())
    assert scoring_provenance(model, Convention())["boundary"] == "none"
    assert sum(words_of(model, "The dogs")) == pytest.approx(bits_of(model, "The dogs")[0], abs=1e-4)


def test_a_masked_model_has_no_correction(tmp_path):
    masked = loaded(save_tiny(tmp_path, "roberta"))
    assert "boundary" not in scoring_provenance(masked, Convention())
    assert words_of(masked, "The dogs") == words_of(masked, "The dogs", Convention(boundary="none"))


def test_the_quick_pass_gives_the_plain_ones_boundaries(causal):
    for quick, plain in both_ways(causal, [[Condition(text) for text in TEXTS]]):
        assert quick.boundaries == pytest.approx(plain.boundaries, abs=1e-3)


def test_a_pairs_sentences_keep_their_scores_and_cost_no_further_token(folder, causal, monkeypatch):
    lengths, ask = [], causal.log_probabilities
    monkeypatch.setattr(
        causal,
        "log_probabilities",
        lambda asked, top: lengths.append({q.ids for q in asked}) or ask(asked, top),
    )
    pair = make_pair([Condition(text) for text in TEXTS[:2]])
    corrected, plain = (
        Probe(Model(folder), Convention(boundary=boundary)).answer([pair])[0].readings[0]
        for boundary in ("corrected", "none")
    )
    assert lengths[0] == lengths[1]
    assert (corrected.surprisal, corrected.tokens) == (plain.surprisal, plain.tokens)
    words = split_reading(TEXTS[0], corrected, words=True)
    assert words[1].surprisal == pytest.approx(up_to(causal, "The keys") - up_to(causal, "The"), abs=1e-4)
    (typed,) = inspect_texts(causal, TEXTS[:1], Convention())
    assert [at.boundary_after for at in typed] == pytest.approx(corrected.boundaries[1:], abs=1e-4)


def test_presets_and_older_runs_are_not_corrected(folder):
    assert [Convention.of({}, name).boundary for name in ("minicons", "lm-eval")] == ["none", "none"]
    provenance = Probe(Model(folder)).prepare()
    assert provenance.pop("boundary") == "corrected"
    assert Probe.recorded(provenance).convention.boundary == "none"
