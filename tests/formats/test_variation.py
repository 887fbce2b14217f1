"""Every reader of every task gives the same for a file that was saved in another ordinary way."""

import csv
import gzip
import io
from dataclasses import replace

import openpyxl
import pytest

from evalstudio.annotations.edits import canonical
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.recognising import read_source
from evalstudio.tasks import get_task, task_names
from tests.formats.fuzzing import OPTIONS, collect_seeds


def delimited(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def variations(seed):
    text = seed.data.decode("utf-8-sig")
    yield "BOM", text.encode("utf-8-sig")
    yield "UTF-16", text.encode("utf-16")
    yield "gzip", gzip.compress(seed.data)
    if text.encode("cp1252", "ignore").decode("cp1252") == text:
        yield "cp1252", text.encode("cp1252")
    is_table = seed.name.endswith((".csv", ".tsv")) and seed.format not in ("webanno", "lines")
    # A plain document, and a cell of several lines, keep their own line ends.
    if seed.format != "text":
        if not text.endswith("\n\n") or seed.format != "lines":
            yield "no final newline", text.removesuffix("\n").removesuffix("\r").encode()
        if not is_table:
            yield "CRLF", text.replace("\n", "\r\n").encode()
    if is_table and seed.format != "text":
        delimiter = "\t" if seed.name.endswith(".tsv") else ","
        header, *rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        blank = [""] * len(header)
        rows = [row + blank[len(row) :] for row in rows]
        yield "semicolons", delimited([header, *rows], ";")
        yield "tabs", delimited([header, *rows], "\t")
        yield (
            "title and empty rows",
            delimited([["Our study", *blank[1:]], blank, header, blank, *rows, blank]),
        )
        yield "upper-case header", delimited([[name.upper() for name in header], *rows])
        yield "another order", delimited([[*row[1:], row[0]] for row in (header, *rows)])
        yield "workbook", workbook([header, *rows])


def content(seed, data, folder, encoding=""):
    source = Source(seed.save(folder, data), ReadOptions(encoding=encoding, scale=OPTIONS.scale))
    format, corpus = read_source(get_task(seed.task), source)
    items = [
        replace(
            item,
            meta={name.lower(): value for name, value in item.meta.items()},
            # Headers name a suite's regions and factors, as they do metadata.
            parts=[
                replace(p, name=p.name.lower()) if p.kind in ("region", "level") else p for p in item.parts
            ],
        )
        for item in corpus.items
    ]
    layers = [
        (each.layer.name.lower(), repr(list(map(canonical, each.answers))).lower()) for each in corpus.layers
    ]
    return format.name, items, layers


@pytest.mark.parametrize("task", task_names())
def test_variation_changes_nothing(task, tmp_path):
    differing = []
    for seeds in collect_seeds(task, reference=False).values():
        for seed in [seed for seed in seeds if not seed.name.endswith((".xlsx", ".docx", ".pdf"))][:3]:
            clean = content(seed, seed.data, tmp_path / "clean")
            for name, data in variations(seed):
                if content(seed, data, tmp_path / "Données d'été", name if name == "cp1252" else "") != clean:
                    differing.append((seed.format, seed.name, name))
    assert differing == []
