"""What a script builds in order to edit a project. These names stay here wherever their code moves."""

from evalstudio.core.answers import Answer, Status
from evalstudio.core.datasets import Attribute, Dataset, Label, Layer, Role
from evalstudio.core.items import Item, Part
from evalstudio.core.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.core.readings import Reading
from evalstudio.core.spans import Chain, Span
from evalstudio.core.trials import Result, Trial
from evalstudio.core.words import Word
from evalstudio.project.judgments.rules import Rules

__all__ = [
    "Answer",
    "Attribute",
    "Chain",
    "Dataset",
    "ErrorSpan",
    "Item",
    "Judgment",
    "Label",
    "Layer",
    "Outcome",
    "Part",
    "Protocol",
    "Reading",
    "Result",
    "Role",
    "Rules",
    "Span",
    "Status",
    "Trial",
    "Word",
]
