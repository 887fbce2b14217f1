"""Records what two small parsers make of the sample: `python packaging/sample/dependencies.py`."""

import re
from collections.abc import Callable, Sequence

from evalstudio.annotations.words import Word
from evalstudio.formats.files.source import Source
from evalstudio.formats.treebanks.conllu import read_sentences, write_words
from evalstudio.resources import resource

CLOSED = {
    "DET": "a an the",
    "ADP": "at by in of on to with",
    "PRON": "i you he she it we they him her who",
    "AUX": "is are was were has had do did don't",
    "CCONJ": "and or but",
    "SCONJ": "that when if",
    "NUM": "one two three",
    "PUNCT": ". , ? !",
}
BEFORE_NOUN = {"DET": "det", "ADP": "case", "NUM": "nummod", "NOUN": "compound"}
BEFORE_VERB = {"AUX": "aux", "SCONJ": "mark", "CCONJ": "cc", "ADV": "advmod"}
NOMINAL = ("NOUN", "PROPN", "PRON")

Parser = Callable[[Sequence[str]], list[tuple[int, str]]]


def tag(forms: Sequence[str]) -> list[str]:
    """By word lists and endings. A sentence without a verb gets the first open word after a nominal."""
    tags = []
    for form in forms:
        listed = [name for name, words in CLOSED.items() if form.lower() in words.split()]
        guess = (
            "PROPN"
            if form.istitle()
            else "VERB"
            if form.endswith("ed")
            else "ADV"
            if form.endswith("ly")
            else "NOUN"
        )
        tags.append(listed[0] if listed else guess)
    verbs = [n for n in range(1, len(tags)) if tags[n] == "NOUN" and tags[n - 1] in (*NOMINAL, "AUX")]
    if verbs and "VERB" not in tags:
        tags[verbs[0]] = "VERB"
    return tags


def inflection(form: str, upos: str) -> tuple[str, str]:
    """The lemma and the features, by endings. It takes every verb for finite, and knows no pronoun."""
    word = form.lower()
    if upos == "DET":
        return ("the", "Definite=Def|PronType=Art") if word == "the" else ("a", "Definite=Ind|PronType=Art")
    if upos in ("NOUN", "PROPN"):
        return word.removesuffix("s"), "Number=Plur" if word.endswith("s") else "Number=Sing"
    if upos in ("VERB", "AUX"):
        number = "Sing" if word.endswith(("s", "ed")) else "Plur"
        tense = "Past" if word.endswith("ed") else "Pres"
        return re.sub("(s|ed)$", "", word), f"Mood=Ind|Number={number}|Person=3|Tense={tense}|VerbForm=Fin"
    return word, "_"


def next_word(tags: Sequence[str]) -> list[tuple[int, str]]:
    relations = BEFORE_NOUN | BEFORE_VERB | {"PUNCT": "punct"}
    return [*((n + 2, relations.get(name, "dep")) for n, name in enumerate(tags[:-1])), (0, "root")]


def rules(tags: Sequence[str]) -> list[tuple[int, str]]:
    """Function words go to the next noun or verb, and all else to the first verb."""
    root = tags.index("VERB") if "VERB" in tags else 0
    heads = [
        n
        for n, name in enumerate(tags)
        if (name in NOMINAL and "NOUN" not in tags[n + 1 : n + 2]) or name == "PRON"
    ]
    arcs = []
    for n, name in enumerate(tags):
        noun = next((head for head in heads if head > n), None)
        verb = next((later for later in range(n + 1, len(tags)) if tags[later] == "VERB"), root)
        if n == root:
            arcs.append((0, "root"))
        elif name in BEFORE_NOUN and n not in heads and noun is not None:
            arcs.append((noun + 1, BEFORE_NOUN[name]))
        elif name in BEFORE_VERB:
            arcs.append((verb + 1, BEFORE_VERB[name]))
        elif name in NOMINAL:
            relation = "obl" if (n + 1, "case") in arcs else "nsubj" if n < root else "obj"
            arcs.append((root + 1, relation))
        else:
            arcs.append((root + 1, "punct" if name == "PUNCT" else "conj"))
    return arcs


def main() -> None:
    folder = resource("sample", "dependencies")
    texts = [sentence.comment("text") or "" for sentence in read_sentences(Source(folder / "gold.conllu"))]
    parsers: dict[str, Parser] = {"next-word": next_word, "rules": rules}
    for name, parse in parsers.items():
        words = []
        for index, text in enumerate(texts):
            forms = re.findall(r"[\w']+|\S", text)
            tags = tag(forms)
            for number, (form, upos, (head, relation)) in enumerate(
                zip(forms, tags, parse(tags), strict=True), 1
            ):
                lemma, feats = inflection(form, upos)
                words.append(
                    Word(index, str(number), form, lemma, upos, feats=feats, head=str(head), deprel=relation)
                )
        (folder / f"{name}.conllu").write_text(write_words(words), encoding="utf-8")


if __name__ == "__main__":
    main()
