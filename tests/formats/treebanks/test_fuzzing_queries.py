"""Mutated queries raise nothing but our own error. Run the module with a number of seconds to go on."""

import random
import sys
import tempfile
import time
from pathlib import Path

from evalstudio import InputError
from evalstudio.project.treebank.making import PairMaker, templates
from tests.treebank import write_treebank

PIECES = [
    *'{}[]|;,.!^*$%"/\\<>=:()\n\0é9',
    *(
        "->",
        "-[",
        "]->",
        "<<",
        "<>",
        're"',
        "\\(",
        "\\|",
        "{9}",
        "(?",
        "\\p{",
        "with",
        "pattern",
        "V",
        "V.form",
    ),
]
SEEDS = [
    *(template.query for template in templates()),
    r'pattern { V [form=re"\(a\|b\)*[^c]{1,2}", !Case] | [lemma=/(?:x)+/i]; V -[^re"n.*"|obj]-> X; V < X }',
]


def is_accepted(maker, number):
    chance = random.Random(number)
    query = chance.choice(SEEDS)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(query) + 1)
        query = query[:at] + chance.choice(["", *PIECES]) + query[at + chance.choice([0, 0, 1, 5]) :]
    try:
        maker.find(query)
    except InputError:
        return False
    return True


def test_mutated_queries(tmp_path):
    maker = PairMaker(write_treebank(tmp_path))
    assert {is_accepted(maker, number) for number in range(1000)} == {True, False}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        treebank, tried = PairMaker(write_treebank(Path(folder))), 0
    while time.process_time() < float(sys.argv[1]):
        is_accepted(treebank, tried := tried + 1)
    print(f"{tried:,} mutants, no faults")
