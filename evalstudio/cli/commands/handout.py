from pathlib import Path
from typing import Any

import click

from evalstudio.cli import options


@click.command("handout")
@click.argument("project", type=options.PATH)
@click.option("--annotator", "people", metavar="NAME", multiple=True, required=True, help="Whom it is for.")
@click.option(
    "-o", "--output", type=options.PATH, required=True, help="The file; for several annotators, a folder."
)
@click.option("--dataset", "datasets", metavar="NAME", multiple=True, help="Hand out only this dataset.")
@click.option("--share", metavar="N/OF", help="For one annotator, which of several shares, as in 2/3.")
@click.option("--overlap", metavar="PROPORTION", help="What everyone gets, as in 0.2 or 20%. [default: all]")
@click.option("--together", metavar="FIELD", default="", help="Keep items with equal metadata in one share.")
@click.option("--unassigned", is_flag=True, help="Hand out only the items that nobody has been given.")
@click.option("--metadata", metavar="FIELD", multiple=True, help="Send this field. Judges get no others.")
@click.option("--show-grammatical", is_flag=True, help="Let pairs show which sentence is grammatical.")
@click.option("--no-suggestions", is_flag=True, help="Turn suggested spans off in the file.")
@click.option("--lock-scheme", is_flag=True, help="Let them add or change no label, relation or field.")
def command(
    project: Path,
    people: tuple[str, ...],
    output: Path,
    datasets: tuple[str, ...],
    share: str | None,
    overlap: str | None,
    together: str,
    unassigned: bool,
    metadata: tuple[str, ...],
    show_grammatical: bool,
    no_suggestions: bool,
    lock_scheme: bool,
) -> None:
    """Write a project file for an annotator: their share, with no gold and nobody else's answers."""
    from evalstudio.cli.output import printable, tell
    from evalstudio.core.results import counted
    from evalstudio.project.teamwork import team
    from evalstudio.project.teamwork.dividing import Split
    from evalstudio.store.store import Store

    common = _proportion(overlap) if overlap else 0.0 if share else 1.0
    if share and len(people) > 1:
        raise click.UsageError("--share is for one annotator; several get a share each without it.")
    if overlap and not share and len(people) == 1:
        raise click.UsageError("--overlap needs several annotators, or --share.")
    if share and unassigned:
        raise click.UsageError("--unassigned divides what is left among those named, so it takes no --share.")
    content: dict[str, Any] = {
        "suggestions": not no_suggestions,
        "metadata": metadata or None,
        "show_grammatical": show_grammatical,
        "lock_scheme": lock_scheme,
    }
    with Store(project) as store:
        if len(people) > 1 or (output.is_dir() and not share):
            division: dict[str, Any] = {
                "overlap": common,
                "together": together,
                "only_unassigned": unassigned,
            }
            written = team.hand_out_shares(store, people, output, datasets, **division, **content)
        elif share:
            number, shares = _share(share)
            split = Split(shares, common, together)
            written = [team.hand_out_share(store, people[0], output, datasets, split, number - 1, **content)]
        else:
            chosen = datasets or [dataset.name for dataset in store.datasets.all()]
            items = [item.id for name in chosen for item in team.items_to_divide(store, name, unassigned)]
            written = [team.hand_out(store, people[0], output, datasets, items=items, **content)]
        tell(team.unassigned_notes(store, datasets))
    for handout in written:
        click.echo(printable(f"{handout.path}: {counted(handout.items, 'item')} for {handout.annotator}"))


def _proportion(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise click.BadParameter(f"write {text!r} as 0.2 or 20%", param_hint="--overlap") from None


def _share(text: str) -> tuple[int, int]:
    number, _, shares = text.partition("/")
    if not (number.isdecimal() and shares.isdecimal() and 1 <= int(number) <= int(shares) <= 1000):
        raise click.BadParameter(f"write {text!r} as 2/3, for the second of three", param_hint="--share")
    return int(number), int(shares)
