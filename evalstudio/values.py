"""What a script builds in order to edit a project. These names stay here wherever their code moves."""

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.annotations.readings import Reading
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.annotations.trials import Result, Trial
from evalstudio.annotations.words import Word
from evalstudio.core.datasets import Dataset, Field, FieldType, Label, Layer, Role, Subject
from evalstudio.core.items import Item, Part
from evalstudio.project.judgments.rules import Rules

Attribute = Field
"""The name of `Field` in version 0.1.0."""

__all__ = [
    "Answer",
    "Attribute",
    "Chain",
    "Dataset",
    "ErrorSpan",
    "Field",
    "FieldType",
    "FieldValue",
    "Item",
    "Judgment",
    "Label",
    "Layer",
    "Outcome",
    "Part",
    "Protocol",
    "Reading",
    "Relation",
    "Result",
    "Role",
    "Rules",
    "Span",
    "Status",
    "Subject",
    "Trial",
    "Word",
]
