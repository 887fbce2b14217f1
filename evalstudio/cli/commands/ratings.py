from pathlib import Path
from typing import Any

import click

from evalstudio.cli.options import PATH, read_options, table_options, verbatim_option
from evalstudio.cli.overwriting import checks_outputs


@click.command("ratings")
@click.argument("project", type=PATH)
@click.argument("dataset")
@click.option("--add", type=PATH, help="Import a table of ratings or forced choices.")
@click.option("--frequencies", type=PATH, help="Import a table of word frequencies, for SLOR.")
@click.option("--study", default="", metavar="NAME", help="One study, or all of a method: rating or choice.")
@click.option("--output", type=PATH, help="Write people's means and the models' scores to this table.")
@click.option("--answers", type=PATH, help="Write every rater's answers to this table.")
@table_options
@verbatim_option
@checks_outputs("output", "answers")
def command(project: Path, dataset: str, study: str, **given: Any) -> None:
    """Compare people's ratings with models' scores.

    For minimal pairs or a suite. Ratings are standardised by rater.
    """
    from evalstudio.cli.output import print_table, tell
    from evalstudio.formats.files.source import Source
    from evalstudio.formats.files.table_writer import write_table
    from evalstudio.project.acceptability import views
    from evalstudio.project.acceptability.comparing import compare_with_people
    from evalstudio.project.acceptability.importing import import_frequencies, import_ratings
    from evalstudio.store.store import Store

    with Store(project, upgrade=bool(given["add"] or given["frequencies"])) as store:
        for name, verb in (("frequencies", import_frequencies), ("add", import_ratings)):
            if given[name]:
                tell(verb(store, dataset, Source(given[name], read_options(given))))
        result = compare_with_people(store, dataset, study)
    tell([views.summary(result), *result.notes, result.slor_note])
    if result.scores:
        listing = views.correlation_listing(result)
        print_table(listing.title, listing.table.columns, map(listing.text, listing.table.rows), names=2)
    for name, table in (("output", result.sentence_table), ("answers", result.response_table)):
        if given[name]:
            tell(write_table(table(), given[name], verbatim=given["verbatim"]))
