"""Reading files in tests as the importer does."""

from pathlib import Path

from evalstudio.formats.files.source import Source
from evalstudio.project.imports import recognising
from evalstudio.tasks import get_task


def recognise(source, task="ner"):
    return recognising.recognise(get_task(task), source)


def read(content, task="ner", **options):
    """Read a path or a text, in the format that is named or else recognised."""
    path, pasted = (content, None) if isinstance(content, Path) else (Path("file.txt"), content)
    source = Source(path, pasted=pasted).with_options(**options)
    return recognising.read_source(get_task(task), source)[1]


def marked(corpus, layer=0):
    """Each item's spans, as their texts and labels."""
    answers = corpus.layers[layer].answers
    return [
        [(span.text(item.text), span.label) for span in answer.spans]
        for item, answer in zip(corpus.items, answers, strict=True)
    ]
