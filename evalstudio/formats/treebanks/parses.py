"""CoNLL-U as parses: each sentence is an item, and must be a tree."""

from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.words import Word
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format, Written, count_notes
from evalstudio.formats.treebanks.conllu import (
    ConlluSentence,
    is_conllu,
    lay_out,
    named_documents,
    write_words,
)

_HEAD = 6


def _evidence(source: Source) -> Evidence:
    return Evidence.FORMAT if is_conllu(source) else Evidence.NONE


def _read(source: Source) -> Corpus:
    collector = CorpusCollector()
    for document, sentences in named_documents(source):
        meta = {"document": document} if document else {}
        for sentence in sentences:
            check_tree(sentence, source)
            passage = lay_out([sentence], sentence.comment("sent_id") or "")
            key = collector.add(replace(passage.item, meta=meta), sentence.lines[0])
            collector.answers["", source.options.role][key] = Answer(words=passage.words)
    return collector.corpus()


def check_tree(sentence: ConlluSentence, source: Source) -> None:
    words = {
        row[0]: (row, line)
        for row, line in zip(sentence.rows, sentence.lines, strict=True)
        if row[0].isdigit()
    }
    if not words:
        raise source.error("The sentence has no words", sentence.lines[0], "Remove it.")
    root = None
    for row, line in words.values():
        if row[_HEAD] == "0" and root:
            cause = f"{row[1]!r} is a second root, after {root[0][1]!r} on line {root[1]}"
            raise source.error(cause, line, "Give the head 0 to one word in each sentence.")
        if row[_HEAD] == "0":
            root = row, line
        elif row[_HEAD] not in words:
            cause = f"The head of {row[1]!r} is {row[_HEAD]!r}, which is not a word of its sentence"
            raise source.error(cause, line, f"Write a number from 1 to {len(words)}, or 0 for the root.")
    rooted = {"0"}
    for first in words:
        path: dict[str, None] = {}
        number = first
        while number not in rooted:
            if number in path:
                cycle = [*list(path)[list(path).index(number) :], number]
                cause = f"The heads go round in a cycle: {' → '.join(words[n][0][1] for n in cycle[:12])}"
                raise source.error(cause, words[number][1], "Attach one of these words elsewhere.")
            path[number] = None
            number = words[number][0][_HEAD]
        rooted.update(path)


def _write(corpus: Corpus) -> Written:
    """A parser's sentence that lies across several items is put together again."""
    rows: list[Word] = []
    sentence = 0
    answers = corpus.layers[0].answers if corpus.layers else ()
    for answer in answers:
        last = None
        for word in answer.words:
            sentence += word.sentence != last and word.number.partition("-")[0] in ("1", "0.1")
            last = word.sentence
            rows.append(replace(word, sentence=sentence))
    losses = {
        "Sentences left out because they have no tree": sum(not (a.words or a.done) for a in answers),
        "Unfinished sentences, which will read as done": sum(bool(a.words) and not a.done for a in answers),
    }
    return Written(write_words(rows), count_notes(losses))


PARSES = Format("conllu", "CoNLL-U", (".conllu", ".conll"), _evidence, _read, _write)
