"""What rounds, campaigns and rating studies share as they deal work out to people."""

import re
from collections.abc import Sequence

from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.gui.widgets import Choice
from evalstudio.project.teamwork.dividing import domain_field
from evalstudio.project.teamwork.handing_out import Handout

NO_FIELD = "\0"
"""The option for no field, since the empty one stands for the default."""


class MetadataChoice(Choice):
    @property
    def field(self) -> str | None:
        """Empty for no field, and None for the default."""
        return "" if self.value == NO_FIELD else self.value or None

    def set_field(self, field: str | None) -> None:
        self.set_value(NO_FIELD if field == "" else field or "")


def metadata_names(items: Sequence[Item]) -> list[str]:
    return sorted({name for item in items for name in item.meta})


def strata_options(items: Sequence[Item]) -> dict[str, str]:
    """The fields whose values can be mixed evenly."""
    usual = domain_field(items)
    options = {"": f"Automatic: by {usual}", NO_FIELD: "By nothing"} if usual else {"": "By nothing"}
    return options | {name: f"By {name}" for name in metadata_names(items)}


def typed_names(text: str) -> list[str]:
    """People's names, from between the commas of any script."""
    return list(dict.fromkeys(filter(None, map(str.strip, re.split("[,;，、،]", text)))))


def what_to_send(handouts: Sequence[Handout], person: str) -> str:
    """`person` is what each of them is called, such as `judge`."""
    first = handouts[0]
    what, whom = first.path.name, f"it to {first.annotator}"
    if handouts[1:]:
        what, whom = counted(len(handouts), "file"), f"each to its {person}"
    return f"Wrote {what} to {first.path.parent}. Send {whom}, and merge it when it is back."
