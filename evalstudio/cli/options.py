"""Options that several commands share."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalstudio.core.text.offset_units import OFFSET_UNITS

if TYPE_CHECKING:
    from evalstudio.formats.files.options import ReadOptions
    from evalstudio.metrics.resampling import Resampling
    from evalstudio.project.scores.scoring import Choices
    from evalstudio.runners.sandbox import Limits

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Whether a file exists is the reader's question, so that every such error reads alike and exits with 1.
PATH = click.Path(path_type=Path, readable=False)


def all_of(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _pairs(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> list[tuple[str, str]]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"write {value!r} as {param.metavar}")
    return [(name, value) for name, _, value in (pair.partition("=") for pair in values)]


def pairs_option(*names: str, metavar: str, help: str) -> Decorator:
    """An option that takes a name, `=` and a value, as often as it is given."""
    return click.option(*names, metavar=metavar, multiple=True, callback=_pairs, help=help)


status_option = click.option(
    "--status",
    type=click.Choice(["not started", "in progress", "done", "flagged"]),
    help="Only items with this status in the layer.",
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print only a JSON list of result rows.")

verbatim_option = click.option(
    "--verbatim", is_flag=True, help="Do not guard text that a spreadsheet would run as a formula."
)


class FileChoice(click.Choice[str]):
    """One of a few values, perhaps after the name of the one file that it is for and a colon."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        file, colon, choice = str(value).rpartition(":")
        return file + colon + super().convert(choice, param, ctx)


table_options = all_of(
    click.option(
        "--encoding", metavar="NAME", multiple=True, help="For files that are not UTF-8, as cp1252."
    ),
    pairs_option(
        "--column",
        "columns",
        metavar="WHAT=HEADER",
        help="Which column holds what, by header or number, as in text=Sentence.",
    ),
    click.option(
        "--header",
        type=FileChoice(["yes", "no"]),
        multiple=True,
        help="Whether a table starts with a header.",
    ),
    click.option("--sheet", metavar="NAME", multiple=True, help="Which sheet of a workbook to read."),
)

reading_options = all_of(
    click.option(
        "--format",
        metavar="NAME",
        multiple=True,
        help="The format, if it is not recognised. Write FILE:NAME for one file, here and below.",
    ),
    table_options,
    click.option(
        "--offsets",
        type=FileChoice(list(OFFSET_UNITS)),
        metavar="COUNT",
        multiple=True,
        help="What span offsets count, such as codepoints, utf-16 or tokens.",
    ),
    click.option(
        "--naming",
        type=FileChoice(["from-0", "from-1", "letter", "text"]),
        multiple=True,
        help="How answers to multiple-choice questions name a choice.",
    ),
)

scale_option = click.option(
    "--scale",
    type=click.Choice(["1-5", "0-100", "higher-better", "lower-better"]),
    help="The scale that the judges of a table of ratings were given.",
)

outside_score_options = all_of(
    click.option("--better", metavar="[METRIC=]higher|lower", multiple=True, help="Which scores are better."),
    click.option("--metric-name", metavar="[OLD=]NEW", multiple=True, help="What to call an outside metric."),
    click.option(
        "--segments",
        type=FileChoice(["ids", "from-0", "from-1"]),
        multiple=True,
        help="How a file of outside scores names the items.",
    ),
)

layer_options = all_of(
    click.option("--gold", metavar="LAYER", multiple=True, help="The layer to score against."),
    click.option("--system", "systems", metavar="LAYER", multiple=True, help="Score only these layers."),
)

resampling_options = all_of(
    click.option(
        "--unit",
        type=click.Choice(["document", "item"]),
        help="What intervals and tests resample. By default whole documents, where items share them.",
    ),
    click.option("--resamples", type=click.IntRange(1), help="How many bootstrap resamples."),
    click.option("--seed", type=click.IntRange(0), help="The seed for whatever is drawn at random."),
)

scoring_options = all_of(
    click.option("--metric", "metrics", metavar="NAME", multiple=True, help="Give only these metrics."),
    click.option("--by", metavar="FIELD", multiple=True, help="Slice by a metadata field, or by length."),
    pairs_option("--where", metavar="FIELD=VALUE", help="Score only such items."),
    click.option("--baseline", metavar="SYSTEM", help="Test against this system, not the first."),
    click.option(
        "--test",
        type=click.Choice(["bootstrap", "randomization"]),
        default="bootstrap",
        help="The paired test.",
    ),
    resampling_options,
    click.option("--trials", type=click.IntRange(1), help="How many randomisation trials."),
)


sandbox_options = all_of(
    click.option("--timeout", type=float, metavar="SECONDS", help="For code: the time for each test (3)."),
    click.option("--memory", type=int, metavar="MB", help="For code: the memory for each process (1024)."),
    click.option(
        "--no-sandbox", is_flag=True, help="For code: run it with your own rights. Trusted code only."
    ),
)


def refuse_for_project(given: dict[str, Any], *names: str) -> None:
    """For a command that takes a file or a project. These of its parameters say how to read a file."""
    for param in click.get_current_context().command.params:
        if param.name in names and given[param.name]:
            raise click.UsageError(f"{param.opts[0]} is for a FILE, and not for a project.")


def limits(given: dict[str, Any]) -> "Limits":
    """The values of `sandbox_options`."""
    from evalstudio.runners.sandbox import Limits

    chosen = {"seconds": given["timeout"], "memory": given["memory"], "sandboxed": not given["no_sandbox"]}
    return Limits(**{name: value for name, value in chosen.items() if value is not None})


def read_options(given: dict[str, Any]) -> "ReadOptions":
    """The values of `reading_options`, with the task's settings."""
    from evalstudio.formats.files.columns import UNRELATED, join_names, split_names
    from evalstudio.formats.files.options import ReadOptions

    names = ["format", "role", "encoding", "header", "sheet", "offsets", "split", "split_language"]
    names += ["better", "metric_name", "segments", "naming", "scale"]
    chosen = {name: given[name] for name in names if name in given}
    columns: dict[str, str] = {}
    for key, value in given["columns"]:
        # `--column systems=A --column systems=B` means both. For any other key, the last choice holds.
        if key in columns and key.rpartition(":")[2] in UNRELATED:
            columns[key] = join_names(list(dict.fromkeys([*split_names(columns[key]), *split_names(value)])))
        else:
            columns[key] = value
    return ReadOptions.of(columns, given.get("settings"), **chosen)


def resampling(given: dict[str, Any]) -> "Resampling":
    """The values of `resampling_options`, and of `--trials`."""
    from evalstudio.metrics.resampling import Resampling

    names = ("resamples", "trials", "seed", "unit")
    return Resampling(**{name: given[name] for name in names if given.get(name) is not None})


def choices(given: dict[str, Any]) -> "Choices":
    """The values of `scoring_options` and `layer_options`, with the task's settings."""
    from evalstudio.project.scores.scoring import Choices

    where: dict[str, list[str]] = {}
    for field, value in given["where"]:
        where.setdefault(field, []).append(value)
    return Choices(
        gold=given.get("gold") or None,
        systems=given.get("systems") or None,
        by=given["by"],
        where=where or None,
        metrics=given["metrics"],
        baseline=given["baseline"],
        test=given["test"],
        settings=given.get("settings"),
        resampling=resampling(given),
    )


_OWN_ONLY = "evalstudio.own_options_only"


class TaskCommand(click.Command):
    """A command that also takes each task's options as flags, and passes those given as `settings`."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        params = super().get_params(ctx)
        return params if ctx.meta.get(_OWN_ONLY) else [*params[:-1], *self._task_flags, params[-1]]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """The tasks' flags take every task's modules to list, so they are listed only if one may be meant."""
        own = {name for param in self.params for name in (*param.opts, *param.secondary_opts)}
        ctx.meta[_OWN_ONLY] = own >= {arg.partition("=")[0] for arg in args if arg.startswith("-")}
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from evalstudio.core.datasets import as_settings

        given = {name: ctx.params.pop(name) for name in list(ctx.params) if name.startswith("setting_")}
        ctx.params["settings"] = as_settings(
            {name.removeprefix("setting_"): value for name, value in given.items() if value is not None}
        )
        return super().invoke(ctx)

    @cached_property
    def _task_flags(self) -> list[click.Option]:
        from evalstudio.tasks import get_task, task_names
        from evalstudio.tasks.task import SWITCH

        flags: dict[str, click.Option] = {}
        for task in map(get_task, task_names()):
            for option in task.options:
                flag = option.name.replace("_", "-")
                switch = option.choices == SWITCH
                if flag in flags and option.help not in str(flags[flag].help):
                    # Two tasks have an option of this name, with values of their own.
                    flags[flag].help = f"{flags[flag].help} For {task.name}: {option.help}"
                flags.setdefault(
                    flag,
                    click.Option(
                        [f"--{flag}/--no-{flag}" if switch else f"--{flag}", f"setting_{option.name}"],
                        default=None,
                        metavar=None
                        if switch
                        else "|".join(option.choices) or ("FILE" if option.read_file else "TEXT"),
                        help=f"For {task.name}: {option.help}",
                    ),
                )
        return list(flags.values())
