"""All calls to sacrebleu, kept together because its segment statistics are private methods."""

from collections.abc import Sequence
from functools import partial
from typing import Any

Segment = tuple[str, tuple[str, ...]]
"""A translation and its references."""


class SacrebleuMetric:
    """One of sacrebleu's metrics: `BLEU`, `CHRF` or `TER`."""

    def __init__(self, kind: str, **settings: str | int | bool) -> None:
        import sacrebleu

        self._rebuild = partial(SacrebleuMetric, kind, **settings)
        self._metric: Any = getattr(sacrebleu, kind)(**settings)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as its arguments, and built anew in the other process."""
        return self._rebuild, ()

    def signature(self, references: int | None) -> str:
        """`references` is None when their number varies between segments."""
        self._metric.num_refs = -1 if references is None else references
        return str(self._metric.get_signature())

    def statistics(self, segments: Sequence[Segment]) -> list[list[float]]:
        prepare = self._metric._preprocess_segment
        known: dict[tuple[str, ...], object] = {}
        rows = []
        for translation, references in segments:
            if references not in known:
                known[references] = self._metric._extract_reference_info([prepare(r) for r in references])
            rows.append(self._metric._compute_segment_statistics(prepare(translation), known[references]))
        return rows

    def tokens(self, text: str) -> list[str]:
        """The words of BLEU."""
        metric = self._metric
        if metric.tokenizer_signature != "13a":
            return str(metric._preprocess_segment(text)).split()
        # No rule of 13a looks across a space, and word by word the tokenizer's cache does most of the work.
        words = (text.lower() if metric.lowercase else text).rstrip().split(" ")
        return " ".join(map(metric.tokenizer, words)).split()

    def words(self, text: str) -> list[str]:
        """The words of chrF++."""
        words: list[str] = self._metric._remove_punctuation(text)
        return words
