"""The report: one HTML file that needs no script, font or picture from anywhere else."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalstudio.core.figures import Block, Listing, Sentence
from evalstudio.core.text.direction import directed
from evalstudio.report.svg import svg
from evalstudio.resources import resource


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    blocks: Sequence[Block]
    folded: bool = False
    """Shown only when the reader opens it."""


@dataclass(frozen=True, slots=True)
class Chapter:
    """What is said of one dataset."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    command: str
    """Gives the same numbers."""


def page(title: str, chapters: Sequence[Chapter], notes: Sequence[str], versions: Mapping[str, str]) -> str:
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    # The window's own colours, so that a system looks the same in both.
    palette = tomllib.loads(resource("themes", "light.toml").read_text(encoding="utf-8"))["series"]
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["sentence"] = lambda block: isinstance(block, Sentence)
    environment.tests["listing"] = lambda block: isinstance(block, Listing)
    environment.filters["directed"] = lambda cell: directed(str(cell))
    environment.filters["svg"] = lambda figure: Markup(svg(figure, palette))
    template = environment.from_string(resource("report", "page.html").read_text(encoding="utf-8"))
    return template.render(title=title, chapters=chapters, notes=notes, versions=versions)
