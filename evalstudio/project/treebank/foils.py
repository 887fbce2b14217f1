"""Turning each match into a minimal pair, or into the reason why it gives none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from evalstudio.core.bulk import in_bulk
from evalstudio.core.conditions import PHENOMENON, Condition, join_pair, make_pair
from evalstudio.core.errors import InputError
from evalstudio.core.items import Extent, Item
from evalstudio.core.tables import Table
from evalstudio.formats.treebanks import conllu
from evalstudio.project.treebank.columns import FEATS, FORM, ID, LEMMA, MISC, UPOS, Treebank, features

Cells = Sequence[str]

_OPENING = re.compile(r"(?:^\W*|[\"“«])$")
"""Ends the text before a word that would have a capital anyway."""


@dataclass(frozen=True, slots=True)
class Alteration:
    """A feature, and the values that the foils have instead of the target's."""

    feature: str
    values: tuple[str, ...]

    @classmethod
    def parse(cls, changes: Iterable[str]) -> "Alteration":
        """From `Case=Dat`, `Case=Dat|Erg`, or several such for one feature."""
        by_feature: dict[str, dict[str, None]] = {}
        for change in changes:
            if not (parsed := features(change.replace("|", "\n").replace(" ", ""))):
                raise InputError(f"{change!r} is not a change", remedy="Write it as Number=Plur.")
            for name, values in parsed.items():
                by_feature.setdefault(name, {}).update(dict.fromkeys(values.split()))
        if len(by_feature) != 1:
            raise InputError(
                "A minimal pair changes exactly one feature", remedy="Name one, as in Case=Dat|Erg."
            )
        ((feature, wanted),) = by_feature.items()
        return cls(feature, tuple(wanted))

    def __str__(self) -> str:
        return f"{self.feature}={'|'.join(self.values)}"


@dataclass(frozen=True, slots=True)
class Candidate:
    """One match. It has either foils or a reason."""

    sentence_id: str
    word: str
    """The target's number in its sentence."""
    before: str
    form: str
    """The target as it is written: the whole token, if it is part of a multiword one."""
    after: str
    foils: tuple[tuple[str, str], ...] = ()
    """Each one's value of the feature, and its form."""
    reason: str = ""
    document: str = ""

    @property
    def foil_forms(self) -> str:
        return " | ".join(form for _, form in self.foils)

    def key(self, alteration: Alteration) -> str:
        return f"{self.sentence_id}#{self.word}:{alteration}"

    def pair(self, alteration: Alteration, phenomenon: str) -> Item:
        forms = join_pair(("", self.form), self.foils)
        sentences = [Condition.around(self.before, form, self.after, value.lower()) for value, form in forms]
        document = {"document": self.document} if self.document else {}
        meta = {PHENOMENON: phenomenon or str(alteration), **document}
        return make_pair(sentences, self.key(alteration), meta)


def candidate_table(candidates: Iterable[Candidate]) -> Table:
    rows = [
        (c.sentence_id, c.word, c.form, c.foil_forms, c.reason, c.before + c.form + c.after)
        for c in candidates
    ]
    return Table(("sentence_id", "word", "target", "foils", "reason", "sentence"), rows)


@dataclass(frozen=True, slots=True)
class _Token:
    form: str
    words: Sequence[Cells]
    spaced: bool


def _tokens(sentence: conllu.ConlluSentence) -> Iterator[_Token]:
    rows = (row for row in sentence.rows if "." not in row[ID])
    for row in rows:
        first, _, last = row[ID].partition("-")
        words = [next(rows) for _ in range(int(last) - int(first) + 1)] if last else [row]
        yield _Token(row[FORM], words, conllu.has_space_after(row[MISC]))


def _text_and_extents(sentence: conllu.ConlluSentence, tokens: Sequence[_Token]) -> tuple[str, list[Extent]]:
    """The text and each token's place in it. Where `# text` does not spell the tokens, they spell it."""
    spelt = "".join(token.form + " " * token.spaced for token in tokens).rstrip(" ")
    for text in (sentence.comment("text") or "", spelt):
        extents, end = [], 0
        for token in tokens:
            start = text.find(token.form, end)
            if start < 0 or text[end:start].strip():
                break
            end = start + len(token.form)
            extents.append((start, end))
        else:
            return text, extents
    return spelt, [(0, 0)] * len(tokens)


@cache
def _analysis(feats: str) -> frozenset[tuple[str, str]]:
    return frozenset(features(feats).items())


def _capitalisation(form: str) -> str:
    return "upper" if form.isupper() and len(form) > 1 else "title" if form[:1].isupper() else "lower"


def _commonest(spellings: Counter[str], like: str) -> str:
    """The most frequent form, whatever its case, with the capitalisation of `like`."""
    counts: Counter[str] = Counter()
    for spelling, count in spellings.items():
        counts[spelling.lower()] += count
    form = min(counts, key=lambda form: (-counts[form], form))
    seen = [spelling for spelling, _ in spellings.most_common() if spelling.lower() == form]
    recased = {"upper": form.upper(), "title": form[:1].title() + form[1:], "lower": form}[
        _capitalisation(like)
    ]
    return next(
        (spelling for spelling in seen if _capitalisation(spelling) == _capitalisation(like)), recased
    )


class Lexicon:
    """How often each analysis was written in each way: for single words, and for multiword tokens."""

    @in_bulk()
    def __init__(self, treebank: Treebank) -> None:
        self._treebank = treebank
        self._tokens = [list(_tokens(sentence)) for sentence in treebank.sentences]
        self._forms: dict[tuple[object, ...], Counter[str]] = defaultdict(Counter)
        for tokens in self._tokens:
            for token in tokens:
                self._forms[tuple(map(self._entry, token.words))][token.form] += 1
        inner = Counter(t.form for tokens in self._tokens for t in tokens[1:] if len(t.form) == 1)
        self._capitals = {form for form, count in inner.items() if count > inner[form.lower()]}
        """Words such as English I, which have a capital wherever they stand."""

    def candidates(self, targets: Sequence[int], alteration: Alteration | None) -> list[Candidate]:
        """One for each match's target node. Without an alteration, they only show where the matches are."""
        known = self._treebank.inflection
        if alteration and alteration.feature not in known:
            remedy = f"It has {', '.join(known) or 'none'}."
            raise InputError(f"The treebank has no feature {alteration.feature}", remedy=remedy)
        if alteration and (unknown := set(alteration.values) - set(known[alteration.feature])):
            remedy = f"It has {', '.join(known[alteration.feature])}."
            raise InputError(f"The treebank has no {alteration.feature}={min(unknown)}", remedy=remedy)
        candidates, seen = [], set()
        for node in targets:
            candidates.append(self._candidate(node, alteration, node in seen))
            seen.add(node)
        return candidates

    @staticmethod
    def _entry(word: Cells) -> tuple[str, str, frozenset[tuple[str, str]]]:
        return word[LEMMA], word[UPOS], _analysis(word[FEATS])

    def _candidate(self, node: int, alteration: Alteration | None, again: bool) -> Candidate:
        index, word = int(self._treebank.sentence_of[node]), self._treebank.rows[node]
        sentence, tokens = self._treebank.sentences[index], self._tokens[index]
        name = sentence.comment("sent_id") or f"{self._treebank.name}-{index + 1}"
        text, extents = _text_and_extents(sentence, tokens)
        place = next(
            (n for n, token in enumerate(tokens) if any(member is word for member in token.words)), None
        )
        if place is None:
            return Candidate(name, "0", "", "", text, reason="the target is the node above the root")
        start, end = extents[place]
        foils, reason = self._foils(word, tokens[place], alteration) if alteration else ((), "")
        if text[start:end] in self._capitals and not _OPENING.search(text[:start]):
            foils = tuple((value, form.lower()) for value, form in foils)
        foils = tuple((value, f.upper() if f.upper() in self._capitals else f) for value, f in foils)
        if again and foils:
            foils, reason = (), "an earlier match has the same target"
        document = self._treebank.documents[index]
        return Candidate(name, word[ID], text[:start], text[start:end], text[end:], foils, reason, document)

    def _foils(
        self, word: Cells, token: _Token, alteration: Alteration
    ) -> tuple[tuple[tuple[str, str], ...], str]:
        feature, current = alteration.feature, features(word[FEATS])
        if feature not in current:
            return (), f"the target has no {feature}"
        if word[LEMMA] == "_":
            return (), "the target has no lemma"
        foils: dict[str, str] = {}
        reason = f"the target has {feature}={current[feature]} already"
        for value in alteration.values:
            if value in current[feature].split(","):
                continue
            wanted = (word[LEMMA], word[UPOS], frozenset({**current, feature: value}.items()))
            form = self._respelt(word, token, wanted)
            if form and form.lower() != token.form.lower():
                foils.setdefault(form, value)
            elif form:
                reason = "the changed form is spelt the same"
            elif (wanted,) in self._forms:
                reason = "the treebank does not show how the changed word joins its multiword token"
            else:
                reason = "no attested form differs in just that feature"
        return tuple((value, form) for form, value in foils.items()), "" if foils else reason

    def _respelt(self, word: Cells, token: _Token, wanted: object) -> str:
        """The token with one word changed; empty if the treebank does not show how it is written."""
        whole = tuple(wanted if member is word else self._entry(member) for member in token.words)
        if whole in self._forms:
            return _commonest(self._forms[whole], token.form)
        # A host can change under its clitics, as in does|n't, if the token is just its words in a row.
        joined = "".join(member[FORM] for member in token.words)
        if word is token.words[0] and joined == token.form and (wanted,) in self._forms:
            return _commonest(self._forms[wanted,], word[FORM]) + token.form[len(word[FORM]) :]
        return ""
