"""However people lay out and choose their files, an import is right, or asks, or is refused."""

import json
import random
from collections import Counter

import pytest

from evalstudio.core.errors import InputError, Question

GOLD_NAMES = ["gold", "test", "news_gold", "corpus"]
SYSTEM_NAMES = ["pred", "crf", "bert_output", "run2", "a"]


def conll(sentences, label):
    return "".join(
        f"{words[0]} B-{label}\n" + "".join(f"{w} O\n" for w in words[1:]) + "\n" for words in sentences
    )


def jsonl(sentences, label):
    records = ({"text": " ".join(words), "spans": [[0, len(words[0]), label]]} for words in sentences)
    return "".join(json.dumps(record) + "\n" for record in records)


def lay_out(root, rng):
    """The gold and up to two systems, each of which marks every first word with its own name for a label."""
    documents = [
        [[f"Name{d}x{s}", *["ran"] * rng.randint(1, 9)] for s in range(rng.randint(1, 5))]
        for d in range(rng.randint(2, 6))
    ]
    authors = [rng.choice(GOLD_NAMES), *rng.sample(SYSTEM_NAMES, rng.randint(0, 2))]
    for author in authors:
        write = rng.choice([conll, conll, jsonl])
        whole = [sentence for document in documents for sentence in document]
        files = rng.choice(
            [
                {author: whole},
                {f"{author}/test": whole},
                {f"{author}/doc{n}": document for n, document in enumerate(documents)},
                {f"{author}/part{n % 2}/doc{n}": document for n, document in enumerate(documents)},
            ]
        )
        for name, sentences in files.items():
            path = root / f"{name}.{write.__name__}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(write(sentences, author))
    return authors, sum(map(len, documents))


def choose(root, authors, rng):
    """The imports that someone might make of them, each a list of files or folders."""
    own = [next(path for path in root.iterdir() if path.stem == author) for author in authors]
    files = sorted(path for path in root.rglob("*") if path.is_file())
    return rng.choice([[[root]], [rng.sample(own, len(own))], [files], [[path] for path in own]])


@pytest.mark.parametrize("seed", range(60))
def test_nobody_s_answers_are_fused_lost_or_silently_made_gold(project, tmp_path, seed):
    rng = random.Random(seed)
    authors, size = lay_out(tmp_path / "study", rng)
    notes = []
    for files in choose(tmp_path / "study", authors, rng):
        try:
            notes += project.import_files(files, task="ner", dataset="d")
        except Question as question:
            assert "gold" in question.cause
            assert "gold" not in authors[0] or len(files) == 1
            return
        except InputError as error:
            assert "subfolders" in error.cause or "parts of one system" in error.remedy
            assert not project.datasets()
            return
    corpus = project.corpus("d")
    assert len(corpus.items) == size
    held = [Counter(span.label for answer in each.answers for span in answer.spans) for each in corpus.layers]
    told = " ".join(notes).lower()
    assert all(len(authored) == 1 for authored in held), told
    assert sum(held, Counter()) == dict.fromkeys(authors, size), told
    assert len(held) == len(authors), told
    golds = [own for each, own in zip(corpus.layers, held, strict=True) if each.layer.role == "gold"]
    assert golds == [{authors[0]: size}], told
