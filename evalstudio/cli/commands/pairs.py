from collections import Counter
from pathlib import Path

import click

from evalstudio.cli.options import PATH, verbatim_option
from evalstudio.cli.overwriting import checks_outputs


@click.command("pairs")
@click.argument("treebank", type=PATH)
@click.option("--query", required=True, metavar="TEXT", help="A request in GREW's syntax.")
@click.option("--count", is_flag=True, help="Print only the number of matches.")
@click.option(
    "--target", default="", metavar="NODE", help="The node to show or change; by default the first."
)
@click.option("--change", multiple=True, metavar="FEATURE=VALUE", help="What a foil has instead. Repeatable.")
@click.option(
    "--forms",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="A UniMorph table or a further treebank to take foils from. Repeatable.",
)
@click.option("--phenomenon", default="", metavar="NAME", help="What to call these pairs.")
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write the pairs as Grew-TSE CSV.")
@click.option(
    "--skipped", type=PATH, metavar="FILE", help="List the matches with no pair here, not on screen."
)
@click.option("--encoding", default="", metavar="NAME", help="The text encoding, if it is not recognised.")
@verbatim_option
@checks_outputs("output", "skipped")
def command(
    treebank: Path,
    query: str,
    count: bool,
    target: str,
    change: tuple[str, ...],
    forms: tuple[Path, ...],
    phenomenon: str,
    output: Path | None,
    skipped: Path | None,
    encoding: str,
    verbatim: bool,
) -> None:
    """Query a treebank, and make minimal pairs."""
    from evalstudio.cli.output import printable, tell
    from evalstudio.core.errors import InputError
    from evalstudio.core.results import counted
    from evalstudio.formats.files.table_writer import write_table
    from evalstudio.project.treebank.foils import Alteration, candidate_table
    from evalstudio.project.treebank.form_sources import read_forms
    from evalstudio.project.treebank.pair_maker import PairMaker, write_pairs

    if (output or skipped) and not change:
        raise InputError(
            "There is nothing to write without a change", remedy="Add --change Number=Plur, say."
        )
    alteration = Alteration.parse(change) if change else None
    maker = PairMaker(treebank, encoding)
    if forms:
        maker.take_forms([read_forms(path, encoding) for path in dict.fromkeys(forms)])
    result = maker.find(query, target, alteration, most=0 if count and not change else None)
    tell(maker.notes)
    if count:
        click.echo(result.matches)
    elif not output:
        for match in result.candidates:
            if match.foils or not alteration:
                shown = " / *".join((match.form, *(form for _, form in match.foils)))
                source = f"\t{match.foil_source}" if forms else ""
                click.echo(printable(f"{match.sentence_id}\t{match.before}[{shown}]{match.after}{source}"))
    summary = f"Matches: {result.matches:,}, in {counted(result.sentences, 'sentence')}"
    if alteration:
        pairs = [match.pair(alteration, phenomenon) for match in result.candidates if match.foils]
        others = [match for match in result.candidates if not match.foils]
        if skipped:
            tell(write_table(candidate_table(others), skipped, verbatim=verbatim))
        else:
            tell(
                f"No pair for {match.sentence_id}, word {match.word} ({match.form}): {match.reason}."
                for match in others
            )
        if output and not pairs:
            raise InputError(f"{summary}. None gave a pair, so nothing was written.")
        if output:
            tell(write_pairs(pairs, output))
        sources = Counter(match.foil_source for match in result.candidates if match.foils)
        each = ", ".join(f"{number:,} from {name}" for name, number in sources.items())
        summary += f". Pairs: {len(pairs):,}" + (f" ({each})" if forms and each else "")
        summary += f". Without a pair: {len(others):,}"
    if alteration or not count:
        tell([f"{summary}."])
