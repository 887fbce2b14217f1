"""The scale of a table of ratings, which its numbers never show: a judge need not use all of it."""

from collections.abc import Mapping

from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import JUDGMENTS, Protocol
from evalstudio.annotations.protocols import PROTOCOLS
from evalstudio.core.datasets import Field, FieldType, Subject
from evalstudio.core.errors import InputError, Question, Reply
from evalstudio.core.flags import flag
from evalstudio.formats.files.options import HIGHER_BETTER, LOWER_BETTER, RATING_SCALES
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source

POINTS = "points"
"""The question that holds ratings on a scale which no protocol has."""
_PROTOCOLS = {"1-5": Protocol.LIKERT, "0-100": Protocol.SCORE}


class ScaleQuestion(Question):
    """The ratings that a dataset already has may settle it, with `scale_in_use`."""


def scale_in_use(corpus: Corpus) -> str:
    """The one of `RATING_SCALES` that all its ratings are on, if there is one."""
    verdicts = [j for layer in corpus.layers for j in layer.annotations(JUDGMENTS) if not j.skipped]
    protocols = {judgment.protocol for judgment in verdicts}
    scales = [scale for scale, protocol in _PROTOCOLS.items() if protocol in protocols]
    if any(judgment.answers_to(POINTS) for judgment in verdicts):
        fields = (field for field in corpus.fields if field.name == POINTS)
        scales += [LOWER_BETTER if field.lower_is_better else HIGHER_BETTER for field in fields]
    return scales[0] if len(scales) == 1 else ""


def protocol_for(source: Source, scores: Mapping[Row, float]) -> Protocol:
    """That of the chosen scale, on which all the scores must be. Asks if none is chosen."""
    scale = source.options.scale
    if not scale:
        low, high = min(scores.values()), max(scores.values())
        fitting = [name for name in RATING_SCALES if all(_is_on(name, n) for n in set(scores.values()))]
        cause = f"Its scores run from {low:g} to {high:g}. Which scale were the judges given?"
        raise ScaleQuestion(cause, source.path, None, [Reply(RATING_SCALES[n], "scale", n) for n in fitting])
    if (source.options.better.get("") == "lower") > (scale == LOWER_BETTER):
        remedy = f"If lower ratings are better, choose such a scale{flag(f'--scale {LOWER_BETTER}')}."
        raise source.error("Lower scores are said to be better, but not on the ratings' scale", remedy=remedy)
    for row, score in scores.items():
        if not _is_on(scale, score):
            remedy = f"Correct it, or import all the study's files on another scale{flag('--scale')}."
            raise row.error(f"The score {score:g} is not a rating on the scale {scale}", remedy)
    return _PROTOCOLS.get(scale, Protocol.QUESTIONS)


def points_field(source: Source) -> Field:
    """The question for the chosen scale. If the dataset has it already, it must mean the same."""
    lower = source.options.scale == LOWER_BETTER
    for known in (field for field in source.options.fields if field.name == POINTS):
        if not (known.is_for_judges and known.type is FieldType.NUMBER and known.lower_is_better == lower):
            end = "lower" if lower else "higher"
            cause = f"The dataset's field {POINTS} is not a number about outputs of which {end} is better"
            raise source.error(cause, remedy="Rename that field, or import these ratings into a new dataset.")
    return Field(POINTS, subject=Subject.OUTPUT, type=FieldType.NUMBER, lower_is_better=lower)


def _is_on(scale: str, score: float) -> bool:
    try:
        if scale in _PROTOCOLS:
            PROTOCOLS[_PROTOCOLS[scale]].check_value(score)
    except InputError:
        return False
    return True
