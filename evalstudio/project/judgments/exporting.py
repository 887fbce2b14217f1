"""Writing a dataset's judgments to a file that can be imported again."""

from pathlib import Path

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.documents import document_names
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.tables import Table
from evalstudio.formats.files.table_writer import write_file, write_table
from evalstudio.formats.human.error_files import JudgedOutput, write_esa, write_mqm
from evalstudio.project.overwriting import check_output
from evalstudio.project.paths import Location, as_path
from evalstudio.store.store import Store
from evalstudio.tasks.judged import CorpusJudgments
from evalstudio.tasks.judges import check_results
from evalstudio.tasks.judgment_tables import judgment_table
from evalstudio.tasks.stopping import SEQUENTIAL, analysis_of

EXPORT_FORMATS = {
    "csv": "Table (CSV)",
    "xlsx": "Table (Excel)",
    "tsv": "Table (tab-separated)",
    "mqm": "Google's MQM (TSV)",
    "esa": "WMT's ESA (CSV)",
}
SUFFIXES = {name: f".{name}" for name in EXPORT_FORMATS} | {"mqm": ".tsv", "esa": ".csv"}


def whole_table(judged: CorpusJudgments) -> Table:
    """Imported judgments count as a finished study, so the table says if this one is not."""
    sequential = analysis_of(judged.corpus, judged.settings).sequential
    return judgment_table(judged, settings={"analysis": SEQUENTIAL} if sequential else {})


def export_judgments(
    store: Store,
    dataset: str,
    path: Location,
    *,
    format: str = "",
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[str]:
    """Write the judgments as one of `EXPORT_FORMATS`, by default a table. Returns what the file lacks."""
    path = as_path(path)
    check_output(path, store, overwrite=overwrite)
    progress(0, 0, "Writing the judgments")
    return write_judgments(CorpusJudgments(store.corpus(dataset)), path, format)


def write_judgments(judged: CorpusJudgments, path: Path, format: str = "") -> list[str]:
    if format not in ("", *EXPORT_FORMATS):
        raise InputError(f"There is no format {format!r}", remedy=f"Choose from {', '.join(EXPORT_FORMATS)}.")
    if not judged.entries:
        raise InputError("Nothing has been judged yet")
    if format not in ("mqm", "esa"):
        return write_table(whole_table(judged), path, format)
    outputs = _outputs(judged)
    written = write_mqm(outputs) if format == "mqm" else write_esa(outputs, judged.settings.get("lang", ""))
    notes = [*written.notes, *_unwritten_choices(judged)]
    if not written.text:
        cause = f"{EXPORT_FORMATS[format]} can hold none of these judgments"
        raise InputError(cause, remedy=" ".join([*notes, "Export a table instead."]))
    write_file(path, written.text)
    return [*notes, "A table holds all of this."] if notes else []


def _outputs(judged: CorpusJudgments) -> list[JudgedOutput]:
    corpus: Corpus = judged.corpus
    documents, passed = document_names(corpus.items), {id(e): result for e, result in check_results(judged)}
    return [
        JudgedOutput(
            entry.segment,
            corpus.items[entry.segment],
            documents[entry.segment],
            judged.text(layer, entry.segment) if judged.has_text(layer, entry.segment) else None,
            entry.judge,
            entry.judgment,
            passed.get(id(entry)),
        )
        for entry in judged.entries
        for layer in [entry.judgment.first]
        if entry.judge not in judged.left_out
    ]


def _unwritten_choices(judged: CorpusJudgments) -> list[str]:
    choices = {
        "the MQM weights": judged.settings.get("mqm_weights"),
        "that ratings are standardised": judged.standardised,
        "that the analysis is sequential": analysis_of(judged.corpus, judged.settings).sequential,
    }
    lacking = ", or ".join(name for name, made in choices.items() if made)
    judges = ", ".join(sorted(judged.left_out))
    return [
        *[f"Judges who do not count are left out: {judges}."] * bool(judges),
        *[f"The file cannot say {lacking}."] * bool(lacking),
    ]
