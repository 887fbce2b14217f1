"""The report: one HTML file that needs no script, font or picture from anywhere else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalstudio.core.figures import Block, Listing, Paragraph
from evalstudio.core.text.direction import directed
from evalstudio.report.plotting import draw
from evalstudio.resources import resource

_PLOT_WIDTH = 900


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    blocks: Sequence[Block]
    folded: bool = False
    """Shown only when the reader opens it."""


@dataclass(frozen=True, slots=True)
class Chapter:
    """The part of the report on one dataset."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    command: str
    """A command line that gives the same numbers."""


def page(title: str, chapters: Sequence[Chapter], notes: Sequence[str], versions: Mapping[str, str]) -> str:
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["sentence"] = lambda block: isinstance(block, Paragraph)
    environment.tests["listing"] = lambda block: isinstance(block, Listing)
    environment.filters["directed"] = lambda cell: directed(str(cell))
    environment.filters["svg"] = lambda figure: Markup(draw(figure, _PLOT_WIDTH).svg(tooltips=True))
    template = environment.from_string(resource("report", "page.html").read_text(encoding="utf-8"))
    return template.render(title=title, chapters=chapters, notes=notes, versions=versions)
