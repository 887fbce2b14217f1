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
@click.option("--together", metavar="FIELD", help="Keep items with equal metadata in one share, or 'none'.")
@click.option("--strata", metavar="FIELD", help="Give every share this metadata in proportion, or 'none'.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The seed for shuffling.")
@click.option("--unassigned/--all", default=None, help="Only items that nobody has, or also the others.")
@click.option("--next", "following", type=click.IntRange(1), metavar="N", help="The next N that nobody has.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="A sample of N that nobody has.")
@click.option("--item", "keys", metavar="ID", multiple=True, help="Only the items with these ids.")
@options.pairs_option("--where", metavar="FIELD=VALUE", help="Only the items with this metadata.")
@click.option(
    "--again", type=click.IntRange(1), metavar="ROUND", help="Write a lost file of this round again."
)
@click.option("--metadata", metavar="FIELD", multiple=True, help="Send this field. Judges get no others.")
@click.option("--show-grammatical", is_flag=True, help="Let pairs show which sentence is grammatical.")
@click.option("--no-suggestions", is_flag=True, help="Turn all suggestions off in the file.")
@click.option("--lock-scheme", is_flag=True, help="Let them add or change no label, relation or field.")
def command(
    project: Path,
    people: tuple[str, ...],
    output: Path,
    datasets: tuple[str, ...],
    share: str | None,
    overlap: str | None,
    together: str | None,
    strata: str | None,
    seed: int,
    unassigned: bool | None,
    following: int | None,
    sample: int | None,
    keys: tuple[str, ...],
    where: list[tuple[str, str]],
    again: int | None,
    metadata: tuple[str, ...],
    show_grammatical: bool,
    no_suggestions: bool,
    lock_scheme: bool,
) -> None:
    """Write a project file for each annotator: their share, with no gold and nobody else's answers."""
    from evalstudio.cli.output import printable, tell
    from evalstudio.core.results import counted
    from evalstudio.project.teamwork import handing_out, rounds
    from evalstudio.project.teamwork.dividing import Division, matching_items
    from evalstudio.store.store import Store

    chooses = bool(unassigned or following or sample or keys or where)
    if (share or again) and len(people) > 1:
        raise click.UsageError(f"--{'share' if share else 'again'} is for one annotator.")
    if overlap and not share and len(people) == 1:
        raise click.UsageError("--overlap needs several annotators, or --share.")
    if share and (chooses or unassigned is False):
        raise click.UsageError("--share takes no choice of items. Name several annotators instead.")
    if following and sample:
        raise click.UsageError("Give either --next or --sample.")
    if again and (chooses or share or metadata or show_grammatical or no_suggestions or lock_scheme):
        raise click.UsageError("--again writes the file as it was, so it takes no other choices.")
    division: dict[str, Any] = {
        "overlap": _proportion(overlap) if overlap else 0.0 if share else 1.0,
        "together": "" if together == "none" else together,
        "strata": "" if strata == "none" else strata,
        "seed": seed,
    }
    content: dict[str, Any] = {
        "suggestions": not no_suggestions,
        "metadata": metadata or None,
        "show_grammatical": show_grammatical,
        "lock_scheme": lock_scheme,
    }
    with Store(project) as store:
        chosen = rounds.dataset_names(store, datasets)
        if again:
            written = [handing_out.hand_out_again(store, people[0], output, datasets, again)]
        elif share:
            part, divided = _share(share), Division(**division)
            written = [handing_out.hand_out_share(store, people[0], output, chosen, part, divided, **content)]
        elif len(people) == 1 and not output.is_dir() and not chooses:
            written = [handing_out.hand_out(store, people[0], output, chosen, **content)]
        else:
            items = matching_items(store, chosen, keys, where)
            division |= {"items": items, "only_unassigned": unassigned}
            division |= {"count": following or sample, "sample": bool(sample)}
            planned = handing_out.preview_shares(store, people, chosen, **division)
            if len(people) > 1 or output.is_dir():
                written = handing_out.hand_out_shares(store, people, output, chosen, **division, **content)
            else:
                items = [item for ids in planned[0].items.values() for item in ids]
                written = [handing_out.hand_out(store, people[0], output, chosen, items=items, **content)]
            if unassigned is None and any(one.repeated for one in planned):
                tell(["Somebody had every one of these items already, so they are dealt again."])
        tell(rounds.unassigned_notes(store, chosen))
    for handout in written:
        click.echo(printable(f"{handout.path}: {counted(handout.items, 'item')} for {handout.annotator}"))


def _proportion(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise click.BadParameter(f"write {text!r} as 0.2 or 20%", param_hint="--overlap") from None


def _share(text: str) -> tuple[int, int]:
    """Which share, counted from 0, and of how many."""
    number, _, shares = text.partition("/")
    if not (number.isdecimal() and shares.isdecimal() and 1 <= int(number) <= int(shares) <= 1000):
        raise click.BadParameter(f"write {text!r} as 2/3, for the second of three", param_hint="--share")
    return int(number) - 1, int(shares)
