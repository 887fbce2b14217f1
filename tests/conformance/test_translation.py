import csv
import json
from itertools import combinations

import numpy as np
import pytest
from sacrebleu import BLEU
from scipy import stats

from evalstudio.project.judgments.ranking import read_judgments
from evalstudio.project.scores.slices import filtered
from evalstudio.store.store import Store
from evalstudio.tasks.judged import CorpusJudgments
from evalstudio.tasks.judgment_tables import output_columns
from evalstudio.tasks.ranking import rank_corpus


def scores(result, metric):
    return {
        r["system"]: r["value"]
        for r in json.loads(result.stdout)
        if (r["metric"], r["slice"]) == (metric, "all")
    }


@pytest.mark.parametrize(
    ("pair", "references", "name", "systems"),
    [("en-de", "A", "A", 9), ("en-zh", "A", "A", 5), ("en-ja", "A", "A", 4), ("en-zh", "BA", "all", 5)],
)
def test_wmt22_gets_its_published_bleu_and_chrf(cli, data, pair, references, name, systems):
    folder = data / "translation" / "wmt22"
    with (folder / "automatic-scores.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["pair"] == pair]
    published = {(f"hyp.{row['system']}", row["metric"]): float(row["score"]) for row in rows}
    files = [f"--gold={folder / pair / f'ref.{letter}.{pair[3:]}'}" for letter in references]
    files += [f"--system={path}" for path in sorted((folder / pair).glob("hyp.*"))]
    result = cli(
        "evaluate", "translation", *files, "--lang", pair, "--metric=bleu", "--metric=chrf", "--json"
    )
    for metric in ("bleu", "chrf"):
        found = scores(result, metric)
        assert len(found) == systems
        assert found == pytest.approx({s: published[s, f"{metric}-{name}"] for s in found}, abs=1e-9)


@pytest.mark.parametrize("imported", [False, True])
def test_wmt22_s_xml_gets_its_published_bleu_and_chrf(cli, data, tmp_path, imported):
    folder = data / "translation" / "wmt22"
    file, project = folder / "wmttest2022.en-liv.all.xml", tmp_path / "p.evalstudio"
    if imported:
        cli("import", project, file, "--task=translation", "--dataset=d")
    command = ("score", project) if imported else ("evaluate", "translation", "--gold", file)
    result = cli(*command, "--metric=bleu", "--metric=chrf", "--json")
    rows = list(csv.DictReader((folder / "en-liv-scores.tsv").read_text().splitlines(), delimiter="\t"))
    for metric in ("bleu", "chrf"):
        published = {row["system"]: float(row["score"]) for row in rows if row["metric"] == f"{metric}-A"}
        assert len(published) == 5
        assert scores(result, metric) == pytest.approx(published, abs=1e-9)


def test_every_mqm_segment_score(data):
    folder = data / "translation" / "mqm"
    rows = [
        line.split() for line in (folder / "mqm_ted_ende.avg_seg_scores.tsv").read_text().splitlines()[1:]
    ]
    published = {
        (s.replace("ref-A", "ref"), segment): -float(score) for s, score, segment in rows if score != "None"
    }
    corpus = read_judgments(folder / "mqm_ted_ende.tsv")
    judged = CorpusJudgments(corpus)
    found = {
        (system, corpus.items[n].key): cells["mqm"] for (n, system), cells in output_columns(judged).items()
    }
    assert len(published) == 7406
    assert found == pytest.approx(published, abs=1e-6)
    scores = judged.ratings["mqm"].scores()
    means = dict(zip(scores.systems, scores.values, strict=True))
    assert [means[name] for name in ("ref", "Facebook-AI", "Nemo")] == pytest.approx(
        [0.9115, 1.056, 2.1408], abs=5e-5
    )


def test_bradley_terry_on_llmfao(cli, data):
    folder = data / "translation" / "pairwise"
    with (folder / "llmfao-golden.csv").open() as file:
        golden = {
            r["item"]: float(r["score"]) for r in csv.DictReader(file) if r["algorithm"] == "bradley_terry"
        }
    result = cli("rank", folder / "llmfao-crowd-comparisons.csv", "--resamples=100", "--json")
    assert scores(result, "bradley_terry") == pytest.approx(golden, abs=1e-7)


def test_esa_spans_lie_on_the_hindi_words(cli, data, tmp_path):
    folder, project = data / "translation" / "wmt24" / "en-hi", tmp_path / "p.evalstudio"
    ratings = data / "translation" / "esa" / "esa_generalMT2024_wave2.csv"
    for files in (
        [folder / "src.en", folder / "docs.tsv"],
        [folder / "ref.A.hi", "--role=gold"],
        [*folder.glob("hyp.*"), "--role=system"],
        [ratings],
    ):
        cli("import", project, *files, "--task=translation", "--dataset=hi")
    with Store(project) as store:
        judged = CorpusJudgments(store.corpus("hi"))

    layers = {name: f"hyp.{name}" for name in ("GPT-4", "Claude-3.5", "IKUN-C", "ONLINE-B")} | {
        "refA": "ref.A"
    }
    with ratings.open() as file:
        rows = [r for r in csv.reader(file) if r[5] == "hin" and "#" not in r[7] and "tutorial" not in r[1]]
    expected = {}
    for row in sorted(rows, key=lambda row: float(row[11])):
        layer, line = layers.get(row[1], row[1]), int(row[2])
        units = judged.text(layer, line).encode("utf-16-le")
        spans = [span for span in json.loads(row[9]) if span["start_i"] != "missing"]
        words = [units[2 * span["start_i"] : 2 * span["end_i"] + 2].decode("utf-16-le") for span in spans]
        expected[row[0], layer, line] = (float(row[6]), words)
    found = {
        (e.judge, j.first, e.segment): (
            j.value,
            [judged.text(j.first, e.segment)[x.start : x.end] for x in j.errors if x.end],
        )
        for e in judged.counted
        for j in [e.judgment]
    }
    assert found == expected
    marked = {(layer, line): words for (_, layer, line), (_, words) in found.items()}
    assert marked["hyp.Claude-3.5", 413] == ["इन्सुलेशन"]
    # It follows an emoji; counted in code points, the span would run off the end of its text.
    assert "#kdrama" in marked["hyp.ONLINE-B", 184]


def test_wmt24_ratings_get_the_cluster_robust_t_test(data):
    corpus = read_judgments(data / "translation" / "esa" / "esa_generalMT2024_wave2.csv")
    corpus = filtered(corpus, {"languages": "eng-hin"})
    ranking = rank_corpus(corpus)
    ratings, scores = ranking.judged.ratings["esa"], ranking.scores["esa"]
    documents = np.unique([corpus.items[n].meta["document"] for n in ratings.segments], return_inverse=True)[
        1
    ]
    sizes = np.bincount(documents)
    k = sizes.sum() ** 2 / (sizes**2).sum()
    for first, second in combinations(range(len(ratings.systems)), 2):
        gaps = ratings.means[:, first] - ratings.means[:, second]
        error = np.linalg.norm(np.bincount(documents, gaps - gaps.mean())) / len(gaps) * np.sqrt(k / (k - 1))
        theirs = 2 * stats.t.sf(abs(gaps.mean()) / error, k - 1)
        assert scores.p[first, second] == pytest.approx(theirs, rel=0.1, abs=0.02)


def test_by_item_intervals_are_as_wide_as_sacrebleus(cli, data):
    folder = data / "translation" / "wmt22" / "en-de"
    files = folder / "ref.A.de", folder / "hyp.Online-A.de"
    reference, outputs = (path.read_text(encoding="utf-8").split("\n")[:-1] for path in files)
    theirs = BLEU().corpus_score(outputs, [reference], n_bootstrap=1000)
    flags = f"--gold={files[0]}", f"--system={files[1]}", "--metric=bleu", "--unit=item", "--json"
    (row,) = json.loads(cli("evaluate", "translation", *flags).stdout)
    assert (row["ci_high"] - row["ci_low"]) / 2 == pytest.approx(theirs._ci, rel=0.08)
