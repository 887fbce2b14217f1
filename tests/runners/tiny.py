"""Tiny models with random weights, and pretrained ones that skip a test when they cannot be had."""

import math
import re

import pytest

from evalstudio.core.conditions import Condition
from evalstudio.core.conventions import Convention
from evalstudio.runners.predictors import Probe
from evalstudio.runners.registry import runner_of
from evalstudio.runners.runner import Model, ModelError
from evalstudio.runners.surprisal import read_items

TEXTS = [
    "The keys to the cabinet are on the table.",
    "The keys to the cabinet is on the table.",
    "The keys are here.",
    "The key is here.",
    "A dog that the farmers like sleeps in the barn all day, and barks at night.",
    "A dog that the farmers like sleep in the barn all day, and barks at night.",
    "We saw ourselves.",
    "We saw himself.",
]
PAIRS = [[Condition(good), Condition(bad)] for good, bad in zip(TEXTS[::2], TEXTS[1::2], strict=True)]

_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
_GROUPED = {**_SIZES, "num_key_value_heads": 2, "head_dim": 8}
FAMILIES = {
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": 128},
    "llama": _GROUPED,
    "qwen3": _GROUPED,
    "gpt_neox": _SIZES,
    "opt": {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "ffn_dim": 48,
        "init_std": 0.3,
    },
    "mistral": {**_GROUPED, "sliding_window": 8},
    "gemma2": {**_GROUPED, "sliding_window": 8, "final_logit_softcapping": 3.0},
    "gpt_neo": {
        "hidden_size": 32,
        "num_layers": 2,
        "num_heads": 4,
        "attention_types": [[["global", "local"], 1]],
        "window_size": 8,
    },
    "bloom": {"hidden_size": 32, "n_layer": 2, "n_head": 4},
    "cohere": {**_SIZES, "num_key_value_heads": 2, "logit_scale": 0.5},
    "bert": {**_SIZES, "max_position_embeddings": 128},
    "roberta": {**_SIZES, "max_position_embeddings": 130},
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 4, "hidden_dim": 48},
    "modernbert": {**_SIZES, "local_attention": 8, "cls_token_id": 0, "sep_token_id": 2},
}
MASKED = ("bert", "roberta", "distilbert", "modernbert")
CHATML = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def save_tokenizer(folder, *, wraps, special_tokens=()):
    """Byte-level, so that it can spell anything. With `wraps`, it puts special tokens around a text."""
    transformers = pytest.importorskip("transformers")
    from tokenizers import ByteLevelBPETokenizer, processors

    special = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "mask_token": "<mask>"}
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(
        TEXTS, vocab_size=330, special_tokens=[*special.values(), *special_tokens], show_progress=False
    )
    if wraps:
        trained.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=trained._tokenizer, **special)
    tokenizer.save_pretrained(folder)
    return tokenizer


def save_tiny(folder, family="gpt2", head="", seed=0, special_tokens=(), **changes):
    """The weights are large enough that a wrong mask or position changes the scores."""
    torch = pytest.importorskip("torch")
    import transformers

    tokenizer = save_tokenizer(
        folder, wraps=family in MASKED or head == "MaskedLM", special_tokens=special_tokens
    )
    settings = {"initializer_range": 0.3, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    settings |= FAMILIES.get(family, {}) | changes
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **settings)
    torch.manual_seed(seed)
    head = head or ("MaskedLM" if family in MASKED else "CausalLM")
    getattr(transformers, f"AutoModelFor{head}").from_config(config).save_pretrained(folder)
    return str(folder)


def pretrained(name):
    model = Model(name, download=True)
    try:
        runner_of(model).fetch()
    except ModelError as error:
        pytest.skip(f"{name} cannot be had: {error}")
    return model


def loaded(model):
    return Probe(model if isinstance(model, Model) else Model(model)).load()


def read_conditions(model, items, convention):
    return [item.readings for item in read_items(model, items, convention)]


def both_ways(model, pairs, convention=None):
    """Every reading by the fast path, beside the same by plain forward passes."""
    convention = convention or Convention()
    quick = read_conditions(model, pairs, convention)
    fast = model.optimised
    try:
        model.optimised = None
        plain = read_conditions(model, pairs, convention)
    finally:
        model.optimised = fast
    return [both for one, other in zip(quick, plain, strict=True) for both in zip(one, other, strict=True)]


def bits_of(model, text):
    """The surprisal of a text's tokens, and the probability of each token that could come next."""
    import torch

    ids = [0, *model.tokenizer(text).input_ids]
    with torch.no_grad():
        rows = model.network(torch.tensor([ids])).logits[0].double().softmax(1)
    following = {name: float(rows[-1, token]) for name, token in model.tokenizer.get_vocab().items()}
    return -sum(math.log2(rows[n, token]) for n, token in enumerate(ids[1:])), following


def up_to(model, text, beginning="Ġ|<.+>"):
    """The surprisal of a text, and of a next token that begins so."""
    bits, following = bits_of(model, text)
    return bits - math.log2(sum(p for name, p in following.items() if re.match(beginning, name)))
