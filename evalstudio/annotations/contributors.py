"""The annotators whom an adjudicated answer depends on."""

from dataclasses import dataclass
from operator import attrgetter

from evalstudio.annotations.kind import Author, Kind


@dataclass(frozen=True, slots=True)
class Contributor:
    annotator: Author
    used: bool = True
    """The gold was settled from their answer. False for someone who finished the item only later."""
    changed: bool = False
    """Their answer has changed since, or has ceased to count, which flagged the gold."""


CONTRIBUTORS = Kind("contributors", Contributor, "contributor", order=attrgetter("annotator"))
