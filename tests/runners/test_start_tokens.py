"""What a causal model reads before a sentence."""

import json
import math

import pytest

from evalstudio.core.conditions import Condition
from evalstudio.core.conventions import Convention
from evalstudio.core.errors import InputError
from evalstudio.project.running.perplexity import perplexity
from evalstudio.runners.perplexity import perplexities
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import Model
from tests.runners.tiny import CHATML, PAIRS, TEXTS, loaded, pretrained, read_conditions, save_tiny

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
TURNS = "{% for turn in messages %}<turn>{{ turn.content }}<over>{% endfor %}"


def save_with(folder, *, adds="", configured=None, template=None, **declared):
    """A model whose tokenizer declares these special tokens, and puts `adds` before every text."""
    from tokenizers import processors

    more = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<turn>", "<over>", "<first>"]
    save_tiny(folder, "llama", special_tokens=more, bos_token_id=None)
    backend = transformers.AutoTokenizer.from_pretrained(folder).backend_tokenizer
    named = [(name, backend.token_to_id(name)) for name in adds.split()]
    backend.post_processor = processors.TemplateProcessing(f"{adds} $A".strip(), special_tokens=named)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **declared)
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    config = json.loads((folder / "config.json").read_text())
    config["bos_token_id"] = configured and backend.token_to_id(configured)
    (folder / "config.json").write_text(json.dumps(config))
    return str(folder)


def bits_after(model, start, ids):
    ids = [*model.tokenizer.convert_tokens_to_ids(start.split()), *ids]
    rows = model.network(input_ids=torch.tensor([ids])).logits[0].double().log_softmax(-1)
    return [-float(rows[n - 1, ids[n]]) / math.log(2) for n in range(len(start.split()), len(ids))]


def sentence_bits(model, start, text=TEXTS[0]):
    return sum(bits_after(model, start, model.tokenizer(text, add_special_tokens=False).input_ids))


@pytest.fixture(scope="module")
def instruct(tmp_path_factory):
    """Set up as SmolLM2-Instruct is."""
    declared = {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>"}
    return save_with(tmp_path_factory.mktemp("chat"), configured="<|im_start|>", template=CHATML, **declared)


@pytest.mark.parametrize(
    ("setup", "start"),
    [
        ({"bos_token": "<|im_start|>", "eos_token": "<|im_end|>", "template": CHATML}, "<|endoftext|>"),
        ({"bos_token": "<|im_start|>", "eos_token": "<|im_end|>"}, "<|endoftext|>"),
        ({"bos_token": "<turn>", "eos_token": "<over>", "template": TURNS}, "<|endoftext|>"),
        ({"eos_token": "<over>", "configured": "<first>", "template": TURNS}, "<first>"),
        ({"bos_token": "<first>", "eos_token": "<over>", "template": "<first>" + TURNS}, "<first>"),
        ({"bos_token": "<s>", "eos_token": "</s>", "adds": "</s>"}, "</s>"),
        ({"eos_token": "</s>", "adds": "<first> <s>"}, "<first> <s>"),
        ({"eos_token": "</s>"}, "</s>"),
    ],
    ids=["ChatML", "no template", "other markers", "in the config", "opens a chat", "added", "two", "end"],
)
def test_the_start_is_what_began_texts_in_training_and_is_on_record(tmp_path, setup, start):
    probe = Probe(Model(save_with(tmp_path, **setup)))
    model = probe.load()
    assert read_conditions(model, PAIRS, Convention())[0][0].surprisal == pytest.approx(
        sentence_bits(model, start), abs=1e-3
    )
    provenance = probe.prepare()
    assert provenance["start_token"] == start
    assert Probe.recorded(provenance).prepare() == provenance


def test_the_lm_eval_preset_takes_the_declared_token_as_that_tool_does(instruct):
    model = loaded(instruct)
    good, _ = read_conditions(model, PAIRS, Convention.of({}, "lm-eval"))[0]
    assert good.surprisal == pytest.approx(sentence_bits(model, "<|im_start|>", f" {TEXTS[0]}"), abs=1e-3)


@pytest.mark.parametrize(("typed", "token"), [("<first>", "<first>"), ("\\n", "Ċ"), (".", ".")])
def test_the_token_can_be_named_in_commands_and_in_python(cli, instruct, tmp_path, typed, token):
    expected = [sentence_bits(loaded(instruct), token, text) for text in TEXTS[:2]]
    (tmp_path / "pair.csv").write_text(f"good,bad\n{TEXTS[0]},{TEXTS[1]}\n")
    run = cli("probe", tmp_path / "pair.csv", "--model", instruct, "--start-token", typed, "--json")
    row = next(row for row in json.loads(run.stdout) if row["metric"] == "surprisal_difference")
    assert row["value"] == pytest.approx(expected[1] - expected[0], abs=1e-3)
    assert f"|start:yes|start_token:{token}|" in row["signature"]
    whole, _ = perplexity(TEXTS[0], instruct, settings={"start_token": typed})
    assert whole.bits == pytest.approx(expected[0], abs=1e-3)
    assert f"|start_token:{token}|" in whole.signature


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"start_token": "<|endoftxt|>"}, "is not a token of .*Give one token"),
        ({"start_token": "<s>", "start": "no"}, "Set start to yes"),
    ],
)
def test_a_start_that_cannot_be_used_is_refused(instruct, settings, said):
    with pytest.raises(InputError, match=said):
        perplexity(TEXTS, instruct, settings=settings)


def test_a_model_with_no_start_token_asks_instead_of_dropping_the_first_word(tmp_path):
    save_with(tmp_path)
    file = tmp_path / "tokenizer.json"
    file.write_text(file.read_text().replace('"<', '"[').replace('"["', '"<"', 1))
    with pytest.raises(InputError, match="has no token that starts a text"):
        Probe(Model(str(tmp_path))).prepare()
    assert Probe(Model(str(tmp_path)), Convention(start="no")).prepare()["start"] == "no"


def test_every_window_begins_with_a_token_that_the_model_never_went_without(tmp_path):
    model = loaded(save_with(tmp_path, bos_token="<s>", adds="<s>"))
    ids = model.tokenizer(TEXTS[4], add_special_tokens=False).input_ids
    expected = [bits_after(model, "<s>", ids[max(0, n - 4) : n + 1])[-1] for n in range(len(ids))]
    (measured,) = perplexities(model, [TEXTS[4]], Convention(), window=6, stride=1)
    assert (measured.tokens, measured.bits) == pytest.approx((len(ids), sum(expected)), abs=1e-3)


def test_a_signature_is_not_split_inside_a_token():
    from evalstudio.core.signatures import signature_parts

    parts = ["start:yes", "start_token:<|endoftext|>", "space:no"]
    assert signature_parts("|".join(parts)) == parts


@pytest.mark.download
def test_smollm2_instruct_does_not_start_with_its_chat_marker():
    model = loaded(pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"))
    pair = [Condition("Only Bill would ever complain."), Condition("Even Bill would ever complain.")]
    good, _ = read_conditions(model, [pair], Convention())[0]
    assert good.surprisal == pytest.approx(sentence_bits(model, "<|endoftext|>", pair[0].text), abs=1e-3)
