import json
import math
import pickle
from pathlib import Path

import pytest

from evalstudio.core.conditions import Condition
from evalstudio.core.conventions import Convention
from evalstudio.core.errors import InputError
from evalstudio.metrics import compute_entropy, compute_entropy_based_certainty
from evalstudio.runners.huggingface.model_cache import _files_to_download
from evalstudio.runners.perplexity import perplexities
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import Model, ModelError, NotDownloaded
from evalstudio.runners.surprisal import inspect_texts
from tests.runners.tiny import FAMILIES, PAIRS, TEXTS, both_ways, loaded, read_conditions, save_tiny

torch = pytest.importorskip("torch")
NATS = math.log(2)
WAYS = {
    **dict.fromkeys(("gpt2", "llama", "qwen3", "gpt_neox", "opt", "mistral"), "prefix trees"),
    **dict.fromkeys(("bert", "roberta"), "last layer where masked"),
    **dict.fromkeys(("gemma2", "gpt_neo", "bloom", "distilbert", "modernbert"), "no padding"),
    "cohere": None,
}


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    return loaded(save_tiny(tmp_path_factory.mktemp("gpt2")))


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    return loaded(save_tiny(tmp_path_factory.mktemp("roberta"), "roberta"))


def log_probabilities(model, ids):
    return (
        model.network(input_ids=torch.tensor([ids], device=model.network.device))
        .logits[0]
        .cpu()
        .double()
        .log_softmax(-1)
    )


def causal_bits(model, text, start=(0,)):
    ids = [*start, *model.tokenizer(text).input_ids]
    rows = log_probabilities(model, ids)
    return [-float(rows[index - 1, ids[index]]) / NATS for index in range(1, len(ids))]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_takes_the_fastest_way_that_agrees_with_a_plain_pass(tmp_path, family, monkeypatch):
    model = loaded(save_tiny(tmp_path, family))
    assert (model.optimised and model.optimised.name.split(",")[0]) == WAYS[family]
    # Several trees, each of several blocks.
    monkeypatch.setattr("evalstudio.runners.huggingface.optimised_pass.ROWS", 40)
    monkeypatch.setattr("evalstudio.runners.huggingface.prefix_trees.BLOCK", 7)
    for fast, plain in both_ways(model, PAIRS):
        assert fast.surprisal * NATS == pytest.approx(plain.surprisal * NATS, abs=0.001)
        assert fast.entropy == pytest.approx(plain.entropy, abs=0.001)


def test_onednn_and_slices_of_the_vocabulary_change_nothing(causal, monkeypatch):
    from evalstudio.runners.huggingface.matmul import product_speeds
    from evalstudio.runners.huggingface.optimised_pass import OptimisedPass

    monkeypatch.setattr("evalstudio.runners.huggingface.optimised_pass.SLICE", 50)
    onednn = "oneDNN" in product_speeds() and causal.network.device.type == "cpu"
    monkeypatch.setattr(
        causal, "optimised", OptimisedPass(causal.network, masked=False, share=True, onednn=onednn)
    )
    for fast, plain in both_ways(causal, PAIRS):
        assert (fast.surprisal, fast.entropy) == pytest.approx((plain.surprisal, plain.entropy), abs=0.001)


def test_a_fast_path_that_gives_other_numbers_is_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr("evalstudio.runners.huggingface.optimised_pass._tanh_gelu", torch.relu)
    model = loaded(save_tiny(tmp_path))
    assert model.optimised is None
    assert read_conditions(model, PAIRS, Convention())[0][0].surprisal == pytest.approx(
        sum(causal_bits(model, TEXTS[0]))
    )


def test_a_shared_prefix_is_read_once():
    from evalstudio.runners.huggingface.prefix_trees import pack_trees

    (tree,) = pack_trees([(0, 5, 6, 7), (0, 5, 8), (0, 9), (0, 5)], 100)
    assert (tree.tokens, tree.depths) == ([0, 5, 6, 7, 8, 9], [0, 1, 2, 3, 2, 1])
    assert tree.paths[0, 5, 8] == [0, 1, 4]


@pytest.mark.parametrize(
    ("convention", "expected"),
    [
        (Convention(), lambda model, text: sum(causal_bits(model, text))),
        (Convention(space="yes"), lambda model, text: sum(causal_bits(model, f" {text}"))),
        (Convention(start="no"), lambda model, text: sum(causal_bits(model, text, ()))),
        (Convention.of({}, "minicons"), lambda model, text: sum(b := causal_bits(model, text, ())) / len(b)),
    ],
)
def test_conventions(causal, convention, expected):
    good, bad = read_conditions(causal, PAIRS[:1], convention)[0]
    assert [good.surprisal, bad.surprisal] == pytest.approx(
        [expected(causal, t) for t in TEXTS[:2]], abs=1e-3
    )


@pytest.mark.parametrize("space", ["no", "yes"])
@pytest.mark.parametrize("form", ["are", "ძაღლი"])
def test_a_target_is_scored_in_its_context_with_the_space_before_it(causal, form, space):
    pair = [Condition.around("The keys ", one, " here.") for one in (form, "is")]
    before = " The keys" if space == "yes" else "The keys"
    expected = sum(causal_bits(causal, f"{before} {form}")) - sum(causal_bits(causal, before))
    (good, _) = read_conditions(causal, [pair], Convention(method="target", space=space, boundary="none"))[0]
    assert good.surprisal == pytest.approx(expected, abs=1e-3)


def test_a_token_across_the_targets_edge_is_counted_for_every_sentence(causal):
    assert len(causal.tokenizer(" keys").input_ids) == 1
    pair = [Condition.around("The key", ending, " here.") for ending in ("s", "z")]
    good, bad = read_conditions(causal, [pair], Convention(method="target", boundary="none"))[0]
    expected = sum(causal_bits(causal, "The keyz")) - sum(causal_bits(causal, "The keys"))
    assert bad.surprisal - good.surprisal == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("top", [100, 3, 0])
def test_entropy_is_taken_at_the_first_token_that_differs(causal, top):
    shared = [0, *causal.tokenizer("The keys to the cabinet").input_ids]
    probabilities = log_probabilities(causal, shared)[-1].exp()
    good, _ = read_conditions(causal, PAIRS[:1], Convention(top=top))[0]
    assert good.entropy == pytest.approx(compute_entropy(probabilities, top or None), abs=1e-4)
    assert good.certainty == pytest.approx(
        compute_entropy_based_certainty(probabilities, top or None), abs=1e-4
    )


@pytest.mark.parametrize(("masking", "hidden"), [("within-word", 3), ("original", 1)])
def test_a_masked_model_sees_its_special_tokens_and_not_the_rest_of_the_word(masked, masking, hidden):
    ids = masked.tokenizer("xqz keys").input_ids
    assert len(ids) == 6
    rows = log_probabilities(masked, [ids[0], *[3] * hidden, *ids[1 + hidden :]])
    first = inspect_texts(masked, ["xqz keys"], Convention(masking=masking))[0][0]
    assert first.surprisal == pytest.approx(-float(rows[1, ids[1]]) / NATS, abs=1e-4)
    assert first.alternatives[0][1] == pytest.approx(float(rows[1].max().exp()), abs=1e-5)


def test_a_lone_space_of_no_width_belongs_to_the_target(masked):
    pair = [Condition.around("We ", form, ".") for form in ("ძ", "saw")]
    good, _ = read_conditions(masked, [pair], Convention(method="target"))[0]
    assert sum(bits is not None for _, _, bits in good.tokens) == 1 + len("ძ".encode())


def test_text_that_looks_like_a_special_token_is_text(masked):
    assert len(inspect_texts(masked, ["<mask>"], Convention())[0]) > 3


def test_what_cannot_be_scored_says_why_and_spoils_nothing_else(causal):
    long = [Condition("x " * 200), Condition("y")]
    first = [Condition.around("", form, " is here.") for form in ("The", "A")]
    too_long, fine = read_conditions(causal, [long, PAIRS[0]], Convention())
    assert too_long[0].surprisal is None
    assert "the model takes 128" in too_long[0].problem
    assert fine[0].surprisal == pytest.approx(sum(causal_bits(causal, TEXTS[0])), abs=1e-3)
    assert (
        "start token"
        in read_conditions(causal, [first], Convention(method="target", start="no"))[0][0].problem
    )


def test_perplexity_slides_a_window_and_predicts_each_token_once(causal):
    text = " ".join(TEXTS[:3])
    ids = [0, *causal.tokenizer(text).input_ids]
    nats, done = 0.0, 1
    while done < len(ids):
        end = min(len(ids), max(8, done + 3))
        rows = log_probabilities(causal, ids[end - 8 : end])
        nats -= sum(float(rows[index - 1 - (end - 8), ids[index]]) for index in range(done, end))
        done = end
    (found,) = perplexities(causal, [text], Convention(), window=8, stride=3)
    assert found.tokens == len(ids) - 1
    assert found.value == pytest.approx(math.exp(nats / found.tokens), rel=1e-4)
    assert "window:8|stride:3" in found.signature
    with pytest.raises(InputError, match="stride below"):
        perplexities(causal, [text], Convention(), window=8, stride=8)


def test_a_masked_window_keeps_the_special_tokens_and_context_on_both_sides(masked):
    text = "a b c d e f g"
    ids = masked.tokenizer(text).input_ids[1:-1]
    nats = 0.0
    for index, token in enumerate(ids):
        start = min(max(0, index - 1), len(ids) - 3)
        seen = [0, *ids[start:index], 3, *ids[index + 1 : start + 3], 2]
        nats -= float(log_probabilities(masked, seen)[seen.index(3), token])
    (found,) = perplexities(masked, [text], Convention(masking="original"), window=5, stride=1)
    assert (found.tokens, found.bits * NATS) == pytest.approx((len(ids), nats), abs=1e-3)


def test_other_weights_in_a_folder_are_another_revision(tmp_path):
    first = Probe(Model(save_tiny(tmp_path))).prepare()
    second = Probe(Model(save_tiny(tmp_path, seed=1))).prepare()
    assert first["model"] == second["model"]
    assert first["revision"] != second["revision"]


def test_a_model_without_a_language_head_is_refused(tmp_path):
    with pytest.raises(ModelError, match="would be random"):
        loaded(save_tiny(tmp_path, "bert", "TokenClassification"))


def test_a_model_without_its_tokenizer_is_refused(tmp_path):
    save_tiny(tmp_path)
    for file in tmp_path.glob("token*"):
        file.unlink()
    with pytest.raises(ModelError, match="tokenizer"):
        loaded(str(tmp_path))


def test_code_that_comes_with_a_model_is_never_run(tmp_path):
    save_tiny(tmp_path)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Net"},
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match="code of its own"):
        loaded(str(tmp_path))
    assert not (tmp_path / "ran").exists()


class _Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_of_numbers_loads_and_one_that_would_run_code_does_not(tmp_path, causal):
    save_tiny(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    torch.save({"weight": _Touch(tmp_path / "ran")}, tmp_path / "pytorch_model.bin", pickle)
    with pytest.raises(ModelError, match="pickle"):
        loaded(str(tmp_path))
    assert not (tmp_path / "ran").exists()
    torch.save(causal.network.state_dict(), tmp_path / "pytorch_model.bin")
    assert read_conditions(loaded(str(tmp_path)), PAIRS, Convention())[0][0].surprisal == pytest.approx(
        sum(causal_bits(causal, TEXTS[0]))
    )


def test_running_out_of_memory_is_a_message(causal, monkeypatch):
    monkeypatch.setattr(
        causal.optimised, "answer", lambda *_: torch.empty(10**15, device=causal.network.device)
    )
    with pytest.raises(ModelError, match="not enough memory"):
        read_conditions(causal, PAIRS, Convention())


def test_nothing_is_downloaded_unless_asked_for(monkeypatch):
    monkeypatch.setattr(
        "evalstudio.runners.huggingface.model_cache._download", lambda *_: pytest.fail("it downloaded")
    )
    with pytest.raises(NotDownloaded, match="--download"):
        loaded("evalstudio-tests/absent")


def test_a_download_takes_one_set_of_weights_and_no_code():
    names = [
        "pytorch_model.bin",
        "model.safetensors",
        "config.json",
        "own.py",
        "onnx/model.json",
        "tf_model.h5",
    ]
    assert _files_to_download(names) == ["config.json", "model.safetensors"]
