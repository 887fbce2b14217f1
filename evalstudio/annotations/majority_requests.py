"""A request to accept what a majority agrees on, which could not yet be carried out in full."""

from dataclasses import dataclass

from evalstudio.annotations.kind import Author, Kind


@dataclass(frozen=True, slots=True)
class MajorityRequest:
    """Links, relations and values that still wait for a disputed span go by majority once it is decided."""

    adjudicator: Author = ""


MAJORITY_REQUESTS = Kind("majority_requests", MajorityRequest, "request")
