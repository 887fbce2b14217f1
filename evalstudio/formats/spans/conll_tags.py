"""CoNLL tag files: a token on each line with one or more tags, and a blank line after each sentence."""

from evalstudio.annotations.corpus import Corpus
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.aida import has_aida_rows, read_aida_rows
from evalstudio.formats.spans.bracket_tags import has_bracket_tags, read_bracket_rows
from evalstudio.formats.spans.conll_columns import ColumnSample, read_columns
from evalstudio.formats.spans.conll_tags_writer import write_tags
from evalstudio.formats.spans.conllu_tags import misc_column, tags_in_misc, with_misc_columns
from evalstudio.formats.spans.links import LINK
from evalstudio.formats.spans.tag_columns import NAMES
from evalstudio.formats.spans.token_rows import read_rows

_MOST_COLUMNS = 30


def evidence(source: Source) -> Evidence:
    if any(isinstance(value, dict) and value for _, value in source.head_records):
        return Evidence.NONE
    if has_bracket_tags(source) or has_aida_rows(source):
        return Evidence.FITTING
    sample = ColumnSample(source.head_lines)
    if 0 < len(sample.columns) <= _MOST_COLUMNS and sample.regularity >= 0.5:
        misc = misc_column(sample.columns)
        if sample.tags or (misc and tags_in_misc(sample.columns[misc])):
            return Evidence.FITTING
    suffixes = (".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio")
    return Evidence.TABLE if source.suffix in suffixes else Evidence.NONE


def read(source: Source) -> Corpus:
    if has_bracket_tags(source):
        return read_rows(source, read_bracket_rows(source))
    if has_aida_rows(source):
        return read_rows(source, read_aida_rows(source))
    return read_rows(source, with_misc_columns(read_columns(source)))


CONLL_TAGS = Format(
    "conll",
    "CoNLL tags",
    (".conll", ".iob", ".bio", ".txt", ".tsv"),
    evidence,
    read,
    write_tags,
    columns=(*NAMES, LINK),
)
