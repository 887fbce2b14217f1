from pathlib import Path

import click

from evalstudio.cli import options
from evalstudio.cli.overwriting import checks_outputs


@click.command("rounds")
@click.argument("project", type=options.PATH)
@click.option("--dataset", metavar="NAME", help="Only this dataset.")
@click.option("--withdraw", type=click.IntRange(1), metavar="ROUND", help="Free this round's items.")
@click.option("--annotator", metavar="NAME", default="", help="Withdraw only this person's share.")
@click.option(
    "-o", "--output", type=options.PATH, help="Write who has each item to a CSV, TSV or Excel file."
)
@options.verbatim_option
@checks_outputs("output")
def command(
    project: Path,
    dataset: str | None,
    withdraw: int | None,
    annotator: str,
    output: Path | None,
    verbatim: bool,
) -> None:
    """Show who has what, round by round, or withdraw a round."""
    from evalstudio.cli.output import print_table, tell
    from evalstudio.core.results import counted
    from evalstudio.formats.files.table_writer import write_table
    from evalstudio.project.teamwork import rounds
    from evalstudio.project.views.rounds import share_listing
    from evalstudio.store.store import Store

    if annotator and not withdraw:
        raise click.UsageError("--annotator needs --withdraw.")
    with Store(project, upgrade=bool(withdraw)) as store:
        if withdraw:
            freed = rounds.withdraw_round(store, dataset, withdraw, annotator)
            tell([f"Withdrawn, which frees {counted(freed, 'item')}."])
        for name in rounds.dataset_names(store, dataset):
            if shares := rounds.share_progress(store, name):
                listing = share_listing(shares)
                print_table(name, listing.table.columns, map(listing.text, listing.table.rows), names=2)
        tell(rounds.unassigned_notes(store, dataset))
        if output:
            tell(write_table(rounds.assignment_table(store, dataset), output, verbatim=verbatim))
