"""What is learnt of a model as it loads: its kind, its length, its attention and its revision."""

import json

import pytest

from evalstudio.core.conditions import Condition
from evalstudio.core.conventions import Convention
from evalstudio.core.items import Item
from evalstudio.runners.huggingface.model_cache import revision_of
from evalstudio.runners.perplexity import perplexities
from evalstudio.runners.predictors import Probe, SpanPredictor, TextPredictor
from evalstudio.runners.prompts import Prompt
from evalstudio.runners.runner import Model, ModelError
from tests.runners.tiny import FAMILIES, TEXTS, both_ways, loaded, read_conditions, save_tiny, save_tokenizer

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
SIZES, GROUPED = FAMILIES["gpt_neox"], FAMILIES["llama"]
LONG = [[Condition(" ".join(TEXTS[:6])), Condition(" ".join(TEXTS[1:7]))]]


@pytest.mark.parametrize(
    ("family", "changes", "precision"),
    [
        ("xlnet", {"d_model": 32, "n_layer": 2, "n_head": 4, "d_head": 8, "d_inner": 48}, "float32"),
        ("gemma3_text", {**GROUPED, "use_bidirectional_attention": True}, "float32"),
        ("gemma3_text", {**GROUPED, "use_bidirectional_attention": True}, "bfloat16"),
        ("llama", {"is_causal": False}, "float32"),
        ("bert-generation", SIZES, "float32"),
    ],
)
def test_a_model_that_sees_later_words_is_not_run_as_causal(tmp_path, family, changes, precision):
    model = Model(save_tiny(tmp_path, family, **changes), precision=precision)
    for runner in (Probe(model), TextPredictor(model, Prompt("{text}"))):
        with pytest.raises(ModelError, match="is bidirectional"):
            runner.prepare()


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_mixture_of_experts_is_still_causal(tmp_path, precision):
    model = Model(save_tiny(tmp_path, "mixtral", **GROUPED, num_local_experts=4), precision=precision)
    assert Probe(model).prepare()["kind"] == "causal"


def save_nested(folder, **changes):
    """Gemma 3 with its vision tower, which keeps the language model's settings in `text_config`."""
    text = {**GROUPED, "vocab_size": len(save_tokenizer(folder, wraps=False)), "initializer_range": 0.3}
    vision = {**SIZES, "image_size": 8, "patch_size": 4}
    config = transformers.Gemma3Config(
        text_config=text | changes, vision_config=vision, mm_tokens_per_image=4, initializer_range=0.3
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return str(folder)


def assert_fast_is_plain(model, window):
    assert window < len(model.tokenizer(LONG[0][0].text).input_ids) < 256
    for fast, plain in both_ways(model, LONG):
        assert fast.surprisal == pytest.approx(plain.surprisal, abs=0.002)


def test_a_sliding_window_in_a_nested_configuration_is_kept_to(tmp_path):
    model = loaded(save_nested(tmp_path, sliding_window=48))
    assert_fast_is_plain(model, 48)
    assert model.optimised.name.startswith("prefix trees")


def test_a_sliding_window_wider_than_the_check_at_loading_is_kept_to(tmp_path):
    assert_fast_is_plain(loaded(save_tiny(tmp_path, "mistral", sliding_window=48)), 48)


def test_a_nested_configuration_gives_the_length(tmp_path):
    assert loaded(save_nested(tmp_path, max_position_embeddings=40)).context == 40


OFFSET = {**SIZES, "max_position_embeddings": 34}


@pytest.mark.parametrize(
    ("family", "head", "changes"),
    [
        ("longformer", "MaskedLM", {**OFFSET, "attention_window": 8}),
        ("data2vec-text", "MaskedLM", OFFSET),
        ("ibert", "MaskedLM", OFFSET),
        ("mpt", "CausalLM", {"d_model": 32, "n_heads": 4, "n_layers": 2, "max_seq_len": 32}),
    ],
)
def test_texts_up_to_and_beyond_a_models_length(tmp_path, family, head, changes):
    model = loaded(save_tiny(tmp_path, family, head, **changes))
    pairs = [[Condition("1" * length), Condition("2")] for length in range(29, 36)]
    most = 30 if model.masked else 31
    for pair, (reading, _) in zip(
        pairs, read_conditions(model, pairs, Convention(masking="original")), strict=True
    ):
        assert (reading.surprisal is None) == (len(pair[0].text) > most)
        assert reading.surprisal is not None or "the model takes 32" in reading.problem
    assert perplexities(model, ["1" * 70], Convention())[0].tokens == 70


def test_longformer_tags_a_text_beyond_its_length(tmp_path):
    labels = {0: "I-X", 1: "I-X"}
    save_tiny(tmp_path, "longformer", "TokenClassification", **OFFSET, attention_window=8, id2label=labels)
    (answer,) = SpanPredictor(Model(str(tmp_path))).answer([Item("1 " * 50 + "1")])
    assert [(span.start, span.end) for span in answer.spans] == [(0, 101)]


@pytest.mark.parametrize(
    "name", ["chat_template.jinja", "merges.txt", "special_tokens_map.json", "source.spm", "spiece.model"]
)
def test_every_file_that_a_model_reads_is_in_its_revision(tmp_path, name):
    (tmp_path / name).write_text("one")
    before = revision_of(tmp_path)
    (tmp_path / "README.md").write_text("Notes")
    assert revision_of(tmp_path) == before
    (tmp_path / name).write_text("another")
    assert revision_of(tmp_path) != before


def test_a_folder_named_like_the_cache_still_gets_a_digest(tmp_path):
    folder = tmp_path / "snapshots" / "latest"
    folder.mkdir(parents=True)
    assert revision_of(folder).startswith("sha256-")


def test_a_model_is_loaded_again_when_its_settings_change(tmp_path):
    writer = TextPredictor(Model(save_tiny(tmp_path)), Prompt("{text}"))
    before = writer.prepare()
    (tmp_path / "chat_template.jinja").write_text("Q: {{ messages[0].content }}")
    after = writer.prepare()
    assert (before["kind"], after["kind"]) == ("completion", "chat")
    assert before["revision"] != after["revision"]


def test_quantisation_is_noticed_in_a_nested_configuration(tmp_path):
    save_nested(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    config["text_config"]["quantization_config"] = {"quant_method": "gptq", "bits": 4}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match="is quantised"):
        loaded(str(tmp_path))
