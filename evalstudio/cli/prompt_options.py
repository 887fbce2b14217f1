"""Options of the commands that put a prompt to a model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from evalstudio.cli.options import all_of

if TYPE_CHECKING:
    from evalstudio.runners.predictors import Predictor
    from evalstudio.store.store import Store

NAMES = ("prompt", "system", "send_as", "stop", "temperature", "top_p", "seed", "max_tokens")

prompt_options = all_of(
    click.option("--prompt", metavar="TEMPLATE", help="{text} is the item, {FIELD} its metadata; or Jinja."),
    click.option("--system", metavar="TEMPLATE", help="The system prompt."),
    click.option("--send-as", metavar="chat|plain", help="plain does without the model's chat template."),
    click.option("--stop", metavar="TEXT", multiple=True, help="An output ends before this. Repeatable."),
    click.option("--temperature", type=float, help="Above 0, tokens are sampled (0)."),
    click.option("--top-p", type=float, help="Sample from the likeliest tokens that make up this share (1)."),
    click.option("--seed", type=click.IntRange(0), help="For sampling (0)."),
    click.option("--max-tokens", metavar="N|auto", help="The longest output."),
    click.option(
        "--try", "tried", metavar="ITEM", help="Only show what is sent for this id or number, and the reply."
    ),
)


def settings(given: dict[str, Any], others: Iterable[str] = ()) -> dict[str, object]:
    return {name: given[name] for name in (*NAMES, *others) if given[name] not in (None, ())}


def print_trial(store: "Store", dataset: str, predictor: "Predictor", name: str) -> None:
    from evalstudio.cli.output import printable, progress_bar
    from evalstudio.project.running.predicting import preview, with_inputs

    items = store.items.all(dataset)
    by_name = {str(number): item for number, item in enumerate(items, 1)} | {item.key: item for item in items}
    if name not in by_name:
        raise click.UsageError(f"There is no item {name!r}. Give an id, or a number up to {len(items):,}.")
    with progress_bar() as progress:
        sent, reply = preview(predictor, with_inputs(predictor, by_name[name]), progress)
    click.echo(printable(f"--- Sent ---\n{sent}\n--- Reply ---\n{reply}"))
