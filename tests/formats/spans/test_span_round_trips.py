"""Spans come back on the same words from every format, however the file was saved in between."""

import gzip
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.datasets import Field, FieldType, Layer, Role
from evalstudio.core.items import Item
from evalstudio.core.text.offsets import Utf16
from evalstudio.core.text.tokens import tokenize
from evalstudio.formats.files.table_writer import write_table, write_written
from evalstudio.formats.spans.brat import BRAT, BRAT_CHAINS
from evalstudio.formats.spans.conll_tags import CONLL_TAGS
from evalstudio.formats.spans.linking import chains_from_links
from evalstudio.formats.spans.marked_texts import span_over
from evalstudio.formats.spans.span_records import SPAN_RECORDS
from evalstudio.tasks.ner import TASK
from evalstudio.tasks.task import ScoringInput
from tests.core.texts import awkward_texts
from tests.formats.reading import marked, read

SAVINGS = {
    "as it is": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines at the end": lambda text: f"{text}\n\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}
savings = st.sampled_from(sorted(SAVINGS))
quick = settings(max_examples=50)


@st.composite
def corpora(draw, flat=False):
    items, answers = [], []
    for key in draw(st.sampled_from([["007"], ["NA", "Zoë"]])):
        text = f"{draw(awkward_texts).lstrip(chr(0xFEFF))} Ada"
        tokens = tokenize(text)
        spans = []
        for _ in range(draw(st.integers(0, 3))):
            first, last = sorted(draw(st.tuples(*[st.sampled_from(tokens)] * 2)))
            span = Span(first[0], last[1], draw(st.sampled_from(["PER", "creative-work", "=地名"])))
            if not flat:
                apart = draw(st.booleans()) and text[first[1] : last[0]].strip()
                attributes = draw(st.sampled_from([{}, {"type": "NA"}, {"kind": "007"}]))
                span = span_over([first, last] if apart else span.pieces, span.label, attributes)
                span = replace(
                    span, note=draw(st.sampled_from(["", "-why?\nso"])), unsure=draw(st.booleans())
                )
            if all(
                span.start >= other.end or other.start >= span.end if flat else span.pieces != other.pieces
                for other in spans
            ):
                spans.append(span)
        items.append(Item(text, key))
        answers.append(Answer(spans=ordered(spans)))
    return Corpus(items, [LayerAnswers(Layer("gold", Role.GOLD), answers)])


def saved(text, saving, name="café", **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(SAVINGS[saving](text))
        return read(Path(folder, name), **options)


def content(corpus):
    return {
        item.key: (item, answer) for item, answer in zip(corpus.items, corpus.layers[0].answers, strict=True)
    }


@quick
@given(corpora(), savings, st.sampled_from([Status.DONE, Status.FLAGGED]))
def test_json_lines_hold_everything(corpus, saving, status):
    items = [
        replace(i, meta={"n": "007"}, tokens=tuple(tokenize(i.text)), sentences=(0,)) for i in corpus.items
    ]
    answers = [replace(answer, status=status, note="see") for answer in corpus.layers[0].answers]
    corpus = Corpus(items, [LayerAnswers(Layer(), answers)])
    written = SPAN_RECORDS.write(corpus)
    assert (content(saved(written.text, saving)), written.notes) == (content(corpus), [])


@quick
@given(corpora(flat=True), savings)
def test_conll_tags_attach_to_the_raw_text_again(corpus, saving):
    again = saved(CONLL_TAGS.write(corpus).text, saving, role=Role.SYSTEM)
    assume(len({item.text for item in again.items}) == len(again.items))
    assert TASK.align(corpus.items, again).layers[0].answers == corpus.layers[0].answers


@quick
@given(corpora(), st.sampled_from(["csv", "csv", "tsv", "xlsx"]))
def test_our_table_of_answers(corpus, suffix):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"answers.{suffix}")
        write_table(TASK.answer_table(ScoringInput(corpus, [], corpus.layers, {})), path)
        assert content(read(path)) == content(corpus)


def test_a_brat_span_stays_whole_across_a_lone_carriage_return(tmp_path):
    corpus = Corpus([Item("Ada\r Ada", "a")], [LayerAnswers(Layer(), [Answer(spans=(Span(0, 8, "X"),))])])
    write_written(tmp_path, BRAT.write(corpus))
    assert content(read(tmp_path)) == content(corpus)


@pytest.mark.parametrize("task", ["ner", "coref"])
@quick
@given(corpus=corpora(), saving=savings)
def test_brat(task, corpus, saving):
    if task == "coref":
        mentions = [dict(enumerate(answer.spans)) for answer in corpus.layers[0].answers]
        answers = [chains_from_links(spans, [(0, 1)] * (len(spans) > 1)) for spans in mentions]
        corpus = replace(corpus, layers=[LayerAnswers(Layer(), answers)])
    with tempfile.TemporaryDirectory() as folder:
        write_written(Path(folder), (BRAT if task == "ner" else BRAT_CHAINS).write(corpus))
        for file in Path(folder).glob("*.ann"):
            file.write_bytes(SAVINGS[saving](file.read_bytes().decode()))
        assert content(read(Path(folder), task)) == content(corpus)


@quick
@given(corpora(flat=True), savings, st.booleans())
def test_label_studio_in_either_unit(corpus, saving, utf16):
    def result(span, text):
        count = Utf16(text).to_units if utf16 else int
        return {
            "value": {
                "start": count(span.start),
                "end": count(span.end),
                "text": span.text(text),
                "labels": [span.label],
            }
        }

    tasks = [
        {
            "data": {"text": item.text},
            "annotations": [{"result": [result(s, item.text) for s in answer.spans]}],
        }
        for item, answer in content(corpus).values()
    ]
    assert marked(saved(json.dumps(tasks, indent=1, ensure_ascii=False), saving)) == marked(corpus)


@quick
@given(corpora(flat=True), savings)
def test_webanno(corpus, saving):
    item, spans = corpus.items[0], corpus.layers[0].answers[0].spans
    units = Utf16(item.text).to_units

    def escaped(text):
        return text.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")

    rows = [
        "#FORMAT=WebAnno TSV 3.3",
        "#T_SP=custom.Span|value",
        "",
        f"#Text={escaped(item.text[tokenize(item.text)[0][0] :])}",
    ]
    for number, (start, end) in enumerate(tokenize(item.text), 1):
        labels = [f"{span.label}[{n}]" for n, span in enumerate(spans, 1) if span.start <= start < span.end]
        cells = [f"1-{number}", f"{units(start)}-{units(end)}", escaped(item.text[start:end])]
        rows.append("\t".join([*cells, "|".join(labels) or "_", ""]))
    again = saved("\n".join(rows) + "\n", saving)
    assert (again.layers[0].answers[0].spans, marked(again)) == (spans, marked(corpus)[:1])


def test_brat_keeps_several_choices_of_one_field_beside_a_link(tmp_path):
    span = Span(0, 3, "PER", attributes=(("job", "poet"), ("job", "writer"), ("link", "Q7259")))
    fields = [Field("job", ("poet", "writer"), type=FieldType.CHOICES), Field("link", type=FieldType.ENTRY)]
    corpus = Corpus([Item("Ada wrote")], [LayerAnswers(Layer(), [Answer(spans=(span,))])], attributes=fields)
    for name, text in BRAT.write(corpus).companions.items():
        (tmp_path / name).write_text(text, "utf-8")
    again = read(tmp_path)
    assert (again.first_answers[0].spans, again.attributes) == ((span,), fields)
