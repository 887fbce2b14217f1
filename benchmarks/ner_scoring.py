"""Scoring a million tagged tokens, beside seqeval's report."""

import tempfile
from itertools import chain
from pathlib import Path

from seqeval.metrics import classification_report

from benchmarks.harness import figure, reference_data, seconds
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Label, Layer
from evalstudio.core.items import Item
from evalstudio.formats.spans.tags import TagScheme
from evalstudio.metrics.measure import Case
from evalstudio.project.imports.builder import gather
from evalstudio.project.scores.comparison import Comparison
from evalstudio.tasks.ner import TASK
from evalstudio.tasks.task import ScoringInput

COPIES = 43
"""Of WNUT-17's 23,394 test tokens."""


def tag_lists(path: Path) -> list[list[str]]:
    sentences = path.read_text(encoding="utf-8").strip().split("\n\n")
    return [[line.split("\t")[-1] for line in sentence.split("\n")] for sentence in sentences]


def report(corpus: Corpus, metrics: tuple[str, ...]) -> dict[str, float]:
    """What seqeval's report holds: micro and macro averages, and each label's scores."""
    gold, system = corpus.layers
    answered = zip(corpus.items, gold.answers, system.answers, strict=True)
    cases = [Case(item, (truth,), answer) for item, truth, answer in answered]
    values = {}
    for measure in TASK.measures(ScoringInput(corpus, [gold], [system], {}, metrics)):
        totals = measure.count(cases).sum(0)
        values |= {name: float(value) for name, value in measure.score(totals).items()}
        values |= {label: float(found.values["f1"]) for label, found in measure.by_label(totals).items()}
    return values


@in_bulk()
def report_from_tags(gold: list[list[str]], predicted: list[list[str]]) -> dict[str, float]:
    """From the very lists that seqeval gets, through the tag reader and the measure that the product uses."""
    tokens = [(index, index + 1) for index in range(max(map(len, gold)))]
    layers, no_entities = [], Answer()
    for sentences in (gold, predicted):
        scheme = TagScheme(chain.from_iterable(sentences))
        found = (scheme.spans(tags, tokens) for tags in sentences)
        answers = [Answer(spans=spans) if spans else no_entities for spans in found]
        layers.append(LayerAnswers(Layer(), answers))
    labels = {span.label for layer in layers for answer in layer.answers for span in answer.spans}
    return report(Corpus([Item("")] * len(gold), layers, list(map(Label, sorted(labels)))), ("f1",))


def main() -> None:
    wnut = reference_data() / "ner" / "wnut17"
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "gold.conll"), Path(folder, "system.conll")]
        for file, name in zip(files, ("emerging.test.annotated", "submissions/uh_ritual"), strict=True):
            file.write_text(((wnut / name).read_text(encoding="utf-8").strip() + "\n\n") * COPIES, "utf-8")
        gold, predicted = map(tag_lists, files)
        theirs = {}
        peer = seconds(lambda: theirs.update(classification_report(gold, predicted, output_dict=True)), 2)
        tokens = sum(map(len, gold))
        assert abs(report_from_tags(gold, predicted)["f1"] - theirs["micro avg"]["f1-score"]) < 1e-12
        from_tags = seconds(lambda: report_from_tags(gold, predicted), 3)
        gold.clear()
        predicted.clear()
        corpora: list[Corpus] = []
        reading = seconds(lambda: corpora.append(gather(TASK, files[:1], files[1:])))
    corpus = corpora[0]
    assert abs(report(corpus, ("f1",))["f1"] - theirs["micro avg"]["f1-score"]) < 1e-12
    ours = seconds(lambda: report(corpus, ("f1",)), 5)
    everything = seconds(lambda: report(corpus, ()), 3)
    with_intervals = seconds(lambda: Comparison(TASK, corpus).results(), 2)
    figure(f"seqeval's report, {tokens:,} tags in lists", peer, "s")
    figure("The same scores from the same lists", from_tags, "s")
    figure("Times as fast as seqeval's report", peer / from_tags, "x", at_least=10)
    figure("The same scores from imported spans", ours, "s")
    figure("With the three SemEval schemes too", everything, "s")
    figure("With those and 1,000 bootstrap resamples, as `score` gives them", with_intervals, "s")
    figure("Reading both files and lining them up, which an import does once", reading, "s")


if __name__ == "__main__":
    main()
