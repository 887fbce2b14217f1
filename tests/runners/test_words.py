"""Tagging and masking go by our own words, whatever a tokenizer takes for one."""

import math

import pytest

from evalstudio.core.conventions import Convention
from evalstudio.core.items import Item
from evalstudio.runners.perplexity import perplexities
from evalstudio.runners.predictors import SpanPredictor
from evalstudio.runners.registry import runner_of
from evalstudio.runners.runner import Model
from evalstudio.runners.surprisal import inspect_texts
from tests.runners.tiny import loaded, pretrained, save_tiny

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "mask_token": "<mask>"}
PIECES = "▁ ▁In ▁Par is , ▁( Ber lin ) . ▁U S 東京 に 行く 。 我 们 喜欢 猫".split()  # noqa: SIM905
PLACES = ["▁Par", "▁Paris", "Ber", "Berlin", "東京", "▁U"]
CASES = {
    "In Paris, (Berlin).": ["Paris", "Berlin"],
    "行く。東京に行く。": ["東京"],
}


def spaces_only():
    """A tokenizer that, like XLM-R's, ends a word only at a space."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in [*SPECIAL.values(), "<unk>", *PIECES]], 4))
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    backend.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="<unk>", **SPECIAL)


def save_tagger(folder, tokenizer, places=PLACES):
    """It tags each of these tokens B-LOC, and all others O."""
    sizes = {"hidden_size": 2, "num_hidden_layers": 0, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(tokenizer), id2label={0: "O", 1: "B-LOC"}, **sizes)
    network = transformers.BertForTokenClassification(config).requires_grad_(False)
    embeddings = network.bert.embeddings
    embeddings.position_embeddings.weight.zero_()
    embeddings.token_type_embeddings.weight.zero_()
    embeddings.word_embeddings.weight[:] = torch.tensor([1.0, 0.0])
    vocabulary = tokenizer.get_vocab()
    for place in vocabulary.keys() & set(places):
        embeddings.word_embeddings.weight[vocabulary[place]] = torch.tensor([0.0, 1.0])
    network.classifier.weight[:] = torch.eye(2)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return SpanPredictor(Model(str(folder)))


def entities(tagger, item):
    return [item.text[span.start : span.end] for span in tagger.answer([item])[0].spans]


@pytest.mark.parametrize("text", CASES)
def test_entities_leave_out_punctuation_and_the_rest_of_an_unspaced_sentence(tmp_path, text):
    assert entities(save_tagger(tmp_path, spaces_only()), Item(text)) == CASES[text]


@pytest.mark.download
def test_entities_with_the_tokenizer_of_xlm_r(tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        runner_of(pretrained("FacebookAI/xlm-roberta-base")).folder()
    )
    tagger = save_tagger(tmp_path, tokenizer)
    assert {text: entities(tagger, Item(text)) for text in CASES} == CASES


def test_the_tokens_of_an_items_file_are_its_words(tmp_path):
    tagger = save_tagger(tmp_path, spaces_only())
    assert entities(tagger, Item("In U.S., Paris", tokens=((0, 2), (3, 7), (7, 8), (9, 14)))) == [
        "U.S.",
        "Paris",
    ]


def test_a_word_is_not_cut_at_its_vowel_signs(tmp_path):
    save_tiny(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    first_byte = tokenizer.tokenize("द")[0]
    assert entities(save_tagger(tmp_path, tokenizer, [first_byte]), Item("in,दिल्ली.")) == ["दिल्ली"]


@pytest.mark.parametrize(
    ("text", "token", "seen"),
    [
        ("我们喜欢猫。", 1, "▁ <mask> 们 喜欢 猫 。"),
        ("我们喜欢猫。", 3, "▁ 我 们 <mask> 猫 。"),
        ("In Paris,", 1, "▁In <mask> <mask> ,"),
        ("(Berlin)", 0, "<mask> Ber lin )"),
        ("In Berlin.", 1, "▁In <mask> <mask> <mask> ."),
    ],
)
def test_masking_hides_the_rest_of_the_word_and_no_more(tmp_path, text, token, seen):
    save_tiny(tmp_path, "bert")
    spaces_only().save_pretrained(tmp_path)
    model = loaded(str(tmp_path))
    ids = model.tokenizer.convert_tokens_to_ids(["<s>", *seen.split(), "</s>"])
    row = model.network(input_ids=torch.tensor([ids])).logits[0, token + 1].log_softmax(-1)
    expected = -float(row[model.tokenizer(text).input_ids[token + 1]]) / math.log(2)
    assert inspect_texts(model, [text], Convention())[0][token].surprisal == pytest.approx(expected, abs=1e-4)


def test_what_the_vocabulary_cannot_spell_is_left_out_of_perplexity(tmp_path):
    save_tiny(tmp_path, "bert")
    spaces_only().save_pretrained(tmp_path)
    model = loaded(str(tmp_path))
    assert model.tokenizer.tokenize("In ძაღლი") == ["▁In", "▁", "ძაღლი"]
    known = inspect_texts(model, ["In ძაღლი"], Convention())[0][:2]
    (measured,) = perplexities(model, ["In ძაღლი"], Convention())
    assert (measured.tokens, measured.bits) == pytest.approx((2, sum(one.surprisal for one in known)))
    assert measured.signature.endswith("|unknown_tokens:1 left out")
