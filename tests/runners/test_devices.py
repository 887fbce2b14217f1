"""A GPU gives what the processor gives. The other tests of models run on the best device that there is."""

import math

import pytest

from evalstudio.core.conventions import Convention
from evalstudio.core.items import Item
from evalstudio.runners.predictors import SpanPredictor, TextPredictor
from evalstudio.runners.prompts import Decoding, Prompt
from evalstudio.runners.runner import Model, ModelError
from evalstudio.runners.surprisal import scoring_provenance
from tests.runners.tiny import FAMILIES, PAIRS, TEXTS, loaded, read_conditions, save_tiny

torch = pytest.importorskip("torch")
on_gpu = pytest.mark.skipif(
    not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="there is no GPU"
)


def nats(model):
    return [
        one.surprisal * math.log(2) for pair in read_conditions(model, PAIRS, Convention()) for one in pair
    ]


@on_gpu
@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_scores_as_on_the_processor(tmp_path, family):
    folder = save_tiny(tmp_path, family)
    gpu, cpu = loaded(folder), loaded(Model(folder, device="cpu"))
    assert (gpu.network.device.type != "cpu", cpu.network.device.type) == (True, "cpu")
    assert nats(gpu) == pytest.approx(nats(cpu), abs=0.001)


def test_float32_is_kept_where_the_script_or_the_environment_asks_torch_for_less(tmp_path):
    folder = save_tiny(tmp_path, n_embd=256)
    expected = nats(loaded(Model(folder, device="cpu")))
    torch.set_float32_matmul_precision("medium")
    try:
        assert nats(loaded(folder)) == pytest.approx(expected, abs=0.001)
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")


@on_gpu
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_is_near(tmp_path, precision):
    folder = save_tiny(tmp_path)
    assert nats(loaded(Model(folder, precision=precision))) == pytest.approx(nats(loaded(folder)), rel=0.02)


@on_gpu
def test_spans_and_texts_are_those_of_the_processor(tmp_path):
    tags = dict(enumerate(["O", "B-PER", "I-PER"]))
    tagger = save_tiny(tmp_path / "tagger", "bert", "TokenClassification", id2label=tags)
    writer = save_tiny(tmp_path / "writer", "llama")
    items = [Item(text) for text in TEXTS]

    def answers(device):
        spans = SpanPredictor(Model(tagger, device=device)).answer(items)
        return spans, TextPredictor(
            Model(writer, device=device), Prompt("{text}"), Decoding(max_tokens=5)
        ).answer(items)

    spans, texts = answers("")
    assert any(one.spans for one in spans)
    assert any(one.text for one in texts)
    assert (spans, texts) == answers("cpu")


def test_half_precision_names_the_device_since_its_scores_depend_on_it(tmp_path):
    folder = save_tiny(tmp_path)
    exact, half = (loaded(Model(folder, device="cpu", precision=each)) for each in ("float32", "bfloat16"))
    assert "device" not in scoring_provenance(exact, Convention())
    assert scoring_provenance(half, Convention())["device"] == "cpu"


@pytest.mark.parametrize("device", ["cuda:99", "abacus"])
def test_a_device_that_is_not_there_is_a_message(tmp_path, device):
    with pytest.raises(ModelError, match=f"There is no device '{device}'.*Choose from .*cpu"):
        loaded(Model(save_tiny(tmp_path), device=device))
