"""What scripts may rely on, as data. `python -m tests.released.interface FILE` records it for a release.

Each name has a `fixed` list, which later versions may only add to at its end, a `named` set, which they may
only add to, and a `required` set, which they may only take from.
"""

import dataclasses
import enum
import inspect
import json
import re
import shutil
import sys
import tempfile
import typing
from pathlib import Path

import click

import evalstudio
import evalstudio.metrics
import evalstudio.values
from evalstudio import cli
from evalstudio.project.exports.exporting import export
from evalstudio.project.judgments.ranking import correlate, rankings
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.scoring import Choices, compare
from evalstudio.project.teamwork.agreement import agree
from evalstudio.project.teamwork.file_agreement import agree_file
from evalstudio.tasks import get_task
from tests.released import format_1

PAGE = Path(__file__).parents[2] / "docs" / "python.md"
# Where each function's `**choices` go.
PASSED_ON = {
    **dict.fromkeys(("evaluate", "Project.score", "Project.table", "Project.report"), (Choices,)),
    "agree": (agree_file,),
    "Project.agree": (agree,),
    "Project.compare": (compare,),
    "Project.correlate": (correlate,),
    "Project.export": (export, Choices),
    "Project.rank": (rankings,),
}


def entry(fixed=(), named=(), required=()):
    return {"fixed": list(fixed), "named": sorted(set(named)), "required": sorted(required)}


def call(function, passed_on=(), method=False):
    own = list(inspect.signature(function).parameters.values())[method:]
    own = [each for each in own if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    more = [each for other in passed_on for each in inspect.signature(other).parameters.values()]
    return entry(
        fixed=[each.name for each in own if each.kind is not each.KEYWORD_ONLY],
        named=[each.name for each in own if each.kind is each.KEYWORD_ONLY]
        + [each.name for each in more if each.default is not each.empty],
        required=[each.name for each in own if each.default is each.empty],
    )


def returned(hint):
    """The dataclasses that a value of this type can hold."""
    for inner in typing.get_args(hint):
        yield from returned(inner)
    if dataclasses.is_dataclass(hint) and hint.__name__ not in evalstudio.values.__all__:
        yield hint
        for inner in typing.get_type_hints(hint).values():
            yield from returned(inner)


def python():
    for module in (evalstudio, evalstudio.metrics, evalstudio.values):
        for name in module.__all__:
            value = getattr(module, name)
            if isinstance(value, enum.EnumType):
                yield name, entry(named=[f"{member.name}={member.value}" for member in value])
            elif inspect.isclass(value) and issubclass(value, Exception):
                yield name, entry(named=[base.__name__ for base in value.__mro__])
            else:
                yield name, call(value, PASSED_ON.get(name, ()))
    documented = set(re.findall(r"`(\w+)[`(]", PAGE.read_text("utf-8")))
    for name in sorted(documented.intersection(dir(evalstudio.Project))):
        method = getattr(evalstudio.Project, name)
        passed_on = PASSED_ON.get(f"Project.{name}", ())
        yield f"Project.{name}", call(method, passed_on, method=inspect.isfunction(method))
        for kind in returned(inspect.signature(method).return_annotation):
            yield (
                f"a returned {kind.__name__}",
                entry(named=[field.name for field in dataclasses.fields(kind)]),
            )
    yield "Project.compare().difference", call(Comparison.difference, method=True)


def commands():
    context = click.Context(cli.evalstudio)
    for name in cli.evalstudio.list_commands(context):
        parameters = cli.evalstudio.get_command(context, name).get_params(context)
        options = [each for each in parameters if isinstance(each, click.Option)]
        flags = [flag for each in options for flag in each.opts + each.secondary_opts]
        choices = [f"{each.opts[-1]} {one}" for each in options for one in getattr(each.type, "choices", ())]
        arguments = [each.name for each in parameters if each not in options]
        required = [each.opts[-1] for each in parameters if each.required]
        yield f"evalstudio {name}", entry(arguments, flags + choices, required)


def tables():
    with (
        tempfile.TemporaryDirectory() as folder,
        evalstudio.open(shutil.copy(format_1.FILE, folder)) as project,
    ):
        yield "result rows", entry(project.score().columns)
        yield "judgments table", entry(named=project.judgments("translation").columns)
        for name in format_1.CONTENT:
            task = get_task(name)
            yield f"{name} formats", entry(named=[each.name for each in task.formats])
            yield f"{name} settings", entry(named=[each.name for each in task.options])
            yield f"{name} metrics", entry(named=project.score(name).metric)
            for table in ("items", "answers"):
                yield f"{name} {table} table", entry(named=project.table(name, table).columns)


def interface():
    return dict([*python(), *commands(), *tables()])


def breaks(released, now):
    """How a script written for the released interface could fail with this one."""
    for name, old in released.items():
        if (new := now.get(name)) is None:
            yield f"{name} is gone"
            continue
        if new["fixed"][: len(old["fixed"])] != old["fixed"]:
            yield f"{name} no longer starts with {', '.join(old['fixed'])}"
        yield from (f"{name} lost {each}" for each in old["named"] if each not in new["named"] + new["fixed"])
        yield from (f"{name} now needs {each}" for each in new["required"] if each not in old["required"])


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in interface().items()]
    Path(sys.argv[1]).write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
