"""In every file of judgments, names that differ only in Unicode form or outer spaces are one name."""

import json
import unicodedata

import pytest

from evalstudio.core.datasets import Role

SYSTEM, JUDGE = "Système1", "Zoë1"
FILES = {
    "ratings": ("segment,system,judge,score\n", "{n},{system},{judge},{n}\n"),
    "preferences": ("segment,judge,left,right,winner\n", "{n},{judge},{system},other," + SYSTEM + "\n"),
    "judgments": ("id,judge,protocol,system,score\n", "{n},{judge},likert,{system},{n}\n"),
    "mqm": (
        "system\tseg_id\trater\tsource\ttarget\tcategory\tseverity\n",
        "{system}\t{n}\t{judge}\tSource {n}\t<v>Text</v> {n}\tStyle\tMinor\n",
    ),
    "esa": ("", "{judge},{system},{n},TGT,eng,deu,{n}0,doc,False,[],1,2\n"),
}
RESPELLINGS = {
    "decomposed": lambda name: unicodedata.normalize("NFD", name),
    "full-width": lambda name: name.replace("1", "\uff11"),
    "spaces": lambda name: f"\u00a0{name} ",
}


def row(format, n, respell=str):
    return FILES[format][1].format(n=n, system=respell(SYSTEM), judge=respell(JUDGE))


def judged(corpus):
    """Each judge's name, with the system of each of their judgments."""
    return {
        each.layer.name: [j.first for answer in each.answers for j in answer.judgments]
        for each in corpus.with_role(Role.ANNOTATOR)
    }


@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=list(RESPELLINGS))
@pytest.mark.parametrize("format", FILES)
def test_in_one_file(load, write, format, respell):
    file = write("j.txt", FILES[format][0] + row(format, 1) + row(format, 2, respell))
    assert judged(load(file, "--format", format, "--scale=1-5")) == {JUDGE: [SYSTEM, SYSTEM]}


@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=list(RESPELLINGS))
@pytest.mark.parametrize("format", FILES)
def test_in_a_later_file(load, write, format, respell):
    options = ("--format", format, "--scale=1-5")
    load(write("a.txt", FILES[format][0] + row(format, 1)), *options)
    corpus = load(write("b.txt", FILES[format][0] + row(format, 2, respell)), *options)
    assert judged(corpus) == {JUDGE: [SYSTEM, SYSTEM]}


def test_a_system_named_after_a_decomposed_file_name(load, write):
    stored = unicodedata.normalize("NFD", SYSTEM)
    load(write("t.csv", "id,source,reference\n1,Hi.,Hallo.\n"))
    load(write(f"{stored}.txt", "Tag.\n"), "--role=system")
    corpus = load(write("r.csv", FILES["ratings"][0] + row("ratings", 1)), "--scale=1-5")
    assert judged(corpus) == {JUDGE: [stored]}


def test_agreement_pairs_the_ratings_of_one_system(cli, write):
    other = unicodedata.normalize("NFD", SYSTEM)
    rows = "".join(f"{n},{SYSTEM},Ada,{n}\n{n},{other},Ben,{n}\n" for n in (1, 2, 3))
    scores = json.loads(cli("agree", write("r.csv", "item,system,rater,rating\n" + rows), "--json").stdout)
    assert (scores[0]["value"], scores[0]["n"]) == (1, 3)
