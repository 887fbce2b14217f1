"""Minimal pairs against Grew-TSE's formulas, minicons' scores and the published data sets."""

import json
import math

import pytest

from evalstudio import metrics
from evalstudio.core.conditions import Condition, conditions_of, is_identical
from evalstudio.core.conventions import Convention
from evalstudio.project.running.probing import read_pairs
from tests.runners.tiny import both_ways, loaded, pretrained, read_conditions

NATS = math.log(2)
KEYS = [Condition.around("The keys to the cabinet ", form, " on the table.") for form in ("are", "is")]


@pytest.fixture
def expected(data):
    return json.loads((data / "pairs" / "scoring-expected.json").read_text())["results"]


def test_the_seven_functions(data):
    cases = json.loads((data / "pairs" / "metrics-expected.json").read_text())["cases"]
    cases = [case for case in cases if case["reference_unrounded"] is not None]
    assert {case["function"] for case in cases} == set(metrics.__all__)
    for case in cases:
        first, *rest = case["input"].values()
        first = [1 / first] * first if "uniform_n" in case["input"] else first
        value = getattr(metrics, case["function"])(first, *rest)
        assert value == pytest.approx(float(case["reference_unrounded"]), abs=1e-12), case


def test_the_published_files_are_read_whole(data):
    blimp = read_pairs(sorted((data / "pairs" / "blimp").iterdir())).items
    assert len(blimp) == len({item.key for item in blimp}) == 14_000
    assert sum(map(is_identical, blimp)) == 7
    by_key = {item.key: [one.form for one in conditions_of(item)] for item in blimp[::1000]}
    assert by_key["anaphor_gender_agreement-0"] == ["herself", "himself"]
    assert by_key["animate_subject_trans-0"] == ["revealed", "revealed"]
    georgian = read_pairs([data / "pairs" / "grewtse-georgian.csv"])
    assert [one.name for one in conditions_of(georgian.items[0])] == ["nom", "dat", "erg"]
    assert not georgian.layers
    path = data / "pairs" / "multiblimp-english.tsv"
    multi = read_pairs([path]).items
    assert len(multi) == len(path.read_text().splitlines()) - 1
    assert [one.form for one in conditions_of(multi[0])] == ["do", "does"]


@pytest.mark.download
@pytest.mark.parametrize(
    ("entry", "convention"),
    [
        ("default (mean, no BOS)", Convention.of({}, "minicons")),
        ("sum no BOS", Convention(start="no")),
        ("sum BOS", Convention()),
        ("sum BOS + leading space (lm-eval blimp convention)", Convention.of({}, "lm-eval")),
        ("conditional BOS bow=False", Convention(method="target", boundary="none")),
    ],
)
def test_gpt2_matches_minicons(expected, entry, convention):
    (readings,) = read_conditions(loaded(pretrained("openai-community/gpt2")), [KEYS], convention)
    found = [-reading.surprisal * NATS for reading in readings]
    assert found == pytest.approx(expected[f"minicons gpt2 {entry} nats"], abs=0.001)


@pytest.mark.download
def test_gpt2s_accuracy_under_each_convention(expected, data, cli, tmp_path):
    pretrained("openai-community/gpt2")
    lines = (data / "pairs" / "blimp" / "only_npi_licensor_present.jsonl").read_text().splitlines()
    (tmp_path / "npi.jsonl").write_text("\n".join(lines[:50]))
    flags = {
        "BOS sum": (),
        "BOS+space sum": ("--preset", "lm-eval"),
        "noBOS sum": ("--start", "no"),
        "noBOS mean": ("--preset", "minicons"),
    }
    for name, accuracy in expected["gpt2 only_npi_licensor_present first 50 pairs accuracy"].items():
        run = cli("probe", tmp_path / "npi.jsonl", "--model", "openai-community/gpt2", "--json", *flags[name])
        first = json.loads(run.stdout)[0]
        assert (first["metric"], first["slice"], first["value"]) == ("accuracy", "all", accuracy)


@pytest.mark.download
def test_bert_matches_minicons_with_its_special_tokens(expected):
    bert = loaded(pretrained("google-bert/bert-base-cased"))
    (readings,) = read_conditions(bert, [KEYS], Convention(method="target"))
    wanted = expected["bert-base-cased with CLS/SEP token bits [are,is]"]
    assert [reading.surprisal for reading in readings] == pytest.approx(wanted, abs=0.001)
    for masking, entry in (("original", "original"), ("within-word", "within_word_l2r")):
        wanted = expected[f"minicons bert-base-cased PLL {entry} nats, batch_encode_plus shimmed"]
        pair = [Condition("The traveler lost the souvenir."), Condition("The traveler lose the souvenir.")]
        good, _ = read_conditions(bert, [pair], Convention(masking=masking))[0]
        assert -good.surprisal * NATS == pytest.approx(wanted["sum"], abs=0.001)
        by_token = [-bits * NATS for _, _, bits in good.tokens]
        assert by_token == pytest.approx([value for _, value in wanted["tokens"]], abs=0.001)


@pytest.mark.download
def test_a_target_that_bert_cannot_spell_is_not_scored():
    pair = [Condition.around("We saw ", form, ".") for form in ("🦔", "it")]
    unknown, _ = read_conditions(loaded(pretrained("google-bert/bert-base-cased")), [pair], Convention())[0]
    assert (unknown.surprisal, unknown.problem) == (None, "the model's vocabulary cannot spell the target")


@pytest.mark.download
@pytest.mark.parametrize(
    ("name", "way", "every"),
    [
        ("google-bert/bert-base-cased", "last layer where masked", 3500),
        ("openai-community/gpt2", "prefix trees", 700),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "prefix trees", 700),
    ],
)
def test_fast_and_plain_paths_agree(data, name, way, every):
    model = loaded(pretrained(name))
    assert model.optimised.name.startswith(way)
    items = read_pairs(sorted((data / "pairs" / "blimp").iterdir())).items[::every]
    for fast, plain in both_ways(model, [conditions_of(item) for item in items]):
        assert fast.surprisal * NATS == pytest.approx(plain.surprisal * NATS, abs=0.001)
        assert fast.entropy == pytest.approx(plain.entropy, abs=0.001)
