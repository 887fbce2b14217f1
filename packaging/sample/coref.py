"""Records what two small resolvers make of the sample's texts: `python packaging/sample/coref.py`."""

import re

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Layer
from evalstudio.formats.coref.mention_table import MENTION_TABLE
from evalstudio.formats.files.source import Source
from evalstudio.resources import resource

PERSONAL = {"he", "him", "his", "she", "her"}
NEUTER = {"it", "its"}
PLURAL = {"they", "them", "their"}
NOT_NAMES = "A|An|The|In|On|At|For|When|Then"
MENTION = re.compile(
    rf"\b(?:(?i:{'|'.join(sorted(PERSONAL | NEUTER | PLURAL))})|(?i:the|an?) \w+"
    rf"|(?!(?:{NOT_NAMES})\b)[A-Z]\w+(?: [A-Z]\w+)*)\b"
)


def resolve(text: str, pronouns: bool) -> Answer:
    """Link names that share a word, and phrases that end in the same one.

    With `pronouns`, each joins the last name, singular phrase or plural phrase, as its form suggests.
    """
    by_word: dict[str, int] = {}
    latest: dict[str, int] = {}
    spans: list[Span] = []
    for found in MENTION.finditer(text):
        words = found[0].lower().split()
        if words[0] in PERSONAL | NEUTER | PLURAL:
            if pronouns and words[0] in latest:
                spans.append(Span(*found.span(), chain=latest[words[0]]))
            continue
        is_name = words[0] not in ("the", "a", "an")
        telling = words if is_name else words[1:]
        chain = next((by_word[word] for word in telling if word in by_word), len(spans) + 1)
        by_word |= dict.fromkeys(telling, chain)
        latest |= dict.fromkeys(PERSONAL if is_name else PLURAL if words[-1].endswith("s") else NEUTER, chain)
        spans.append(Span(*found.span(), chain=chain))
    chains = [span.chain for span in spans]
    linked = [chain for chain in dict.fromkeys(chains) if chains.count(chain) > 1]
    kept = (Span(s.start, s.end, chain=linked.index(s.chain) + 1) for s in spans if s.chain in linked)
    return Answer(spans=tuple(kept))


def main() -> None:
    assert MENTION_TABLE.read and MENTION_TABLE.write
    folder = resource("sample", "coref")
    items = MENTION_TABLE.read(Source(folder / "gold.csv")).items
    for name, pronouns in (("string-match", False), ("nearest-pronoun", True)):
        answers = [resolve(item.text, pronouns) for item in items]
        written = MENTION_TABLE.write(Corpus(items, [LayerAnswers(Layer(), answers)]))
        (folder / f"{name}.csv").write_text(written.text.replace("\r\n", "\n"), encoding="utf-8")


if __name__ == "__main__":
    main()
