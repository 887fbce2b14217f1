from pathlib import Path
from typing import Any

import click

from evalstudio.cli import options
from evalstudio.cli.overwriting import checks_outputs


@click.command("stats")
@click.argument("project", type=options.PATH)
@click.option("--dataset", required=True, metavar="NAME", help="The dataset to count.")
@click.option("--layer", metavar="NAME", help="By default the gold, or else your own.")
@click.option("--by", metavar="FIELD", default="", help="Also count for each value of this metadata.")
@options.pairs_option("--where", metavar="FIELD=VALUE", help="Only items with this metadata.")
@options.status_option
@click.option("-o", "--output", type=options.PATH, metavar="FILE", help="Write the counts as a table.")
@options.json_option
@options.verbatim_option
@checks_outputs("output")
def command(
    project: Path,
    dataset: str,
    layer: str | None,
    output: Path | None,
    verbatim: bool,
    as_json: bool,
    **scope: Any,
) -> None:
    """Count a dataset's items, words and annotations."""
    from evalstudio.cli.output import print_json_table, print_table, progress_bar, tell
    from evalstudio.formats.files.table_writer import write_table
    from evalstudio.project.annotation.schemes import scheme_of
    from evalstudio.project.concordance.query import hit_nouns
    from evalstudio.project.concordance.statistics import statistics
    from evalstudio.project.concordance.statistics_blocks import group_name, sections, totals
    from evalstudio.store.store import Store

    with Store(project, upgrade=False) as store, progress_bar() as progress:
        counts = statistics(store, dataset, layer=layer or (), progress=progress, **scope)
        nouns = hit_nouns(scheme_of(store, dataset), "item")
    table = counts.table()
    if output:
        tell([*write_table(table, output, verbatim=verbatim), f"Wrote {output}."])
    if as_json:
        print_json_table(table)
    elif not output:
        listing = totals(counts, nouns)
        print_table(listing.title, listing.table.columns, map(listing.text, listing.table.rows))
        for title, breakdown, rows in sections(counts, nouns):
            names = [breakdown.field or breakdown.aspect, *[counts.by] * bool(counts.by)]
            lines = (
                [each.name, *[group_name(each.group)] * bool(counts.by), f"{each.count:,}"]
                for each in rows
                if each.count or each.group is None
            )
            print_table(title, [*names, "count"], lines, names=len(names))
