import csv
import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalstudio
from evalstudio import InputError
from evalstudio.formats.treebanks.grew import parse_request
from evalstudio.project.treebank.foils import Alteration
from evalstudio.project.treebank.matching import find_matches
from evalstudio.project.treebank.pair_maker import PairMaker, templates
from tests.treebank import write_treebank


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_treebank(tmp_path_factory.mktemp("treebank"))


@pytest.fixture(scope="module")
def maker(path):
    return PairMaker(path)


@pytest.mark.parametrize(
    ("query", "forms"),
    [
        ("pattern { X [upos=NOUN, Number=Plur] }", "Dogs dogs cats"),
        ("pattern { X [upos=AUX|PRON] }", "It doesn't Do they"),
        ("pattern { X [upos=AUX, Number<>Plur] }", "doesn't"),
        ("pattern { X [upos=VERB, !Number] }", "bark bark"),
        ("pattern { X [upos=PRON, Number=Sing] | [upos=ADP] }", "near It"),
        ('pattern { X [form=re"[Dd]og"] } % the whole form', "dog"),
        (r'pattern { X [form=re"\(cat\|dog\)s"] }', "dogs cats"),
        ("pattern { X [form=/dogs/i] }", "Dogs dogs"),
        ("pattern { X [lemma=“sleep”] }", "sleeps"),
        ("pattern { X [SpaceAfter, upos=AUX] }", ""),
        ("pattern { X []; H -[nmod]-> X }", ""),
        ("pattern { X []; H -[nmod:near]-> X }", "dogs"),
        ('pattern { X []; H -[re"nmod.*"|case]-> X }', "near dogs"),
        ("pattern { X [upos=NOUN]; H -[^nsubj]-> X }", "dogs"),
        ("pattern { X [Number=Plur, upos=VERB]; H -[root]-> X }", "bark BARK"),
        ("pattern { X []; V [lemma=bark, Number]; X < V }", "Dogs dogs cats"),
        ("pattern { X [upos=NOUN]; Y [upos=NOUN]; X << Y }", "dog"),
        ("pattern { X [upos=NOUN]; Y [upos=NOUN]; X.lemma = Y.lemma }", "dog dogs"),
        ("pattern { X [upos=NOUN]; V [upos=VERB]; X.Number <> V.Number }", "dogs"),
        ("pattern { X [upos=PRON]; V [upos=VERB]; X.Number <> V.Number }", ""),
        ('pattern { X [upos=VERB]; X.lemma <> "bark" }', "sleeps"),
        ("pattern { X [upos=VERB] } with { X -> A; A [upos=AUX] }", "bark bark"),
        ("pattern { X [upos=NOUN] } without { Y [upos=NOUN] }", "Dogs cats"),
        ("pattern { X [upos=NOUN] } without { X [Number=Sing] } without { X -> Y }", "Dogs cats"),
        ("pattern { X [upos=PRON] } pattern { A [upos=AUX]; A << X; }", "they"),
    ],
)
def test_queries(maker, query, forms):
    assert " ".join(one.form for one in maker.find(query).candidates) == forms


_CLAUSES = {
    "{0} -> {1}": lambda t, a, b: t.heads[b] == a,
    "{0} -[nsubj]-> {1}": lambda t, a, b: t.heads[b] == a and t.rows[b][7] == "nsubj",
    "{0} << {1}": lambda t, a, b: a < b,
    "{0} < {1}": lambda t, a, b: a + 1 == b,
    "{0} [upos=NOUN]": lambda t, a, b: t.rows[a][3] == "NOUN",
    "{0}.upos <> {1}.upos": lambda t, a, b: "_" != t.rows[a][3] != t.rows[b][3] != "_",
}


def clauses(names):
    return st.lists(st.tuples(st.sampled_from(list(_CLAUSES)), st.permutations(names)), max_size=3)


@settings(max_examples=60)
@given(clauses("ABC"), clauses("ABCD"), st.booleans())
def test_matching_agrees_with_trying_every_assignment(maker, pattern, extra, wanted):
    def text(found):
        return "; ".join(clause.format(*names) for clause, names in found)

    def holds(found, nodes):
        at = dict(zip("ABCD", nodes, strict=False))
        return all(_CLAUSES[clause](maker, at[names[0]], at[names[1]]) for clause, names in found)

    expected = []
    for start, end in itertools.pairwise(maker.starts.tolist()):
        for nodes in itertools.permutations(range(start, end), 3):
            met = any(holds(extra, (*nodes, d)) for d in range(start, end) if d not in nodes)
            if holds(pattern, nodes) and met == wanted:
                expected.append(list(nodes))
    query = (
        f"pattern {{ A[]; B[]; C[]; {text(pattern)} }} with{'' if wanted else 'out'} {{ D[]; {text(extra)} }}"
    )
    assert find_matches(maker, parse_request(query)).tolist() == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("pattern { X [] }\nglobal { is_tree }", r"line 2: A global block is not supported \(column 1\)"),
        ("pattern { e: X -> Y }", "named edge"),
        ("pattern { X ->> Y }", "Dominance"),
        ("pattern { X -[1=nsubj]-> Y }", "edge with features"),
        ("pattern { X -> * }", r"to or from \*"),
        ("pattern { * -[obj]-> X }", r"to or from \*"),
        ("pattern { X []; Y$ [] }", "non-injective"),
        ("pattern { X -> Y; length(X,Y) = 2 }", "distance"),
        ("pattern { X -> Y; X >> Y }", "turn it round"),
        ("pattern { X -> Y; X.__id__ < Y.__id__ }", "Ordering by a feature"),
        ('pattern { X []; meta.sent_id = "a" }', "metadata"),
        ("pattern { X [deprel=obj] }", "feature deprel"),
        ("pattern { X []; X << Z }", r"no node Z \(column 22\)"),
        ('pattern { X [form=re"("] }', "not a regular expression"),
        ("pattern { X [] Y [] }", r"'Y' was not expected here \(column 16\)"),
        ("pattern { X [", "ends too early"),
        ("without { X [] }", "no pattern"),
        ("", "needs 1 to"),
    ],
)
def test_anything_else_is_refused_by_name(query, message):
    with pytest.raises(InputError, match=message):
        parse_request(query)


def test_foils_keep_the_capitalisation_and_every_match_is_accounted_for(maker):
    found = maker.find("pattern { V [upos=VERB|AUX] }", "V", Alteration.parse(["Number=Sing", "Number=Plur"]))
    assert [(one.form, one.foils or one.reason) for one in found.candidates] == [
        ("bark", (("Sing", "barks"),)),
        ("barks", (("Plur", "bark"),)),
        ("doesn't", (("Plur", "don't"),)),
        ("bark", "the target has no Number"),
        ("Do", "no attested form differs in just that feature"),
        ("bark", "the target has no Number"),
        ("BARK", (("Sing", "BARKS"),)),
        ("sleeps", "no attested form differs in just that feature"),
    ]
    assert (found.candidates[2].before, found.candidates[2].after) == ("It ", " bark.")


def test_the_most_frequent_form_wins_and_foils_may_be_several(tmp_path):
    words = [
        ("Puella", "Nom"),
        ("puellai", "Gen"),
        ("puellae", "Gen"),
        ("Puellae", "Gen"),
        ("puellam", "Acc"),
    ]
    words += [("puella", "Voc")]
    path = tmp_path / "la.conllu"
    path.write_text(
        "".join(f"1\t{form}\tpuella\tNOUN\t_\tCase={case}\t0\troot\t_\t_\n\n" for form, case in words)
    )
    maker, query = PairMaker(path), "pattern { N [Case=Nom] }"
    (found,) = maker.find(query, "N", Alteration.parse(["Case=Gen|Acc|Voc"])).candidates
    assert found.foils == (("Gen", "Puellae"), ("Acc", "Puellam"))
    assert (
        maker.find(query, "N", Alteration("Case", ("Voc",))).candidates[0].reason.endswith("spelt the same")
    )


def test_every_template_is_a_valid_query():
    assert all(template.target in parse_request(template.query).pattern.nodes for template in templates())


def test_the_command_counts_and_writes_pairs_that_import(cli, path, tmp_path):
    query = ("pairs", path, "--query", "pattern { V [upos=VERB]; V -> X }")
    assert cli(*query, "--count").stdout == f"{2 + 1 + 4 + 3 + 1 + 3}\n"
    assert "s1\tDogs [bark / *barks]." in cli(*query, "--change", "Number=Sing").stdout
    out, skipped = tmp_path / "pairs.csv", tmp_path / "skipped.csv"
    cli(*query, "--target", "V", "--change", "Number=Sing", "-o", out, "--skipped", skipped)
    pairs, others = (list(csv.DictReader(p.read_text("utf-8-sig").splitlines())) for p in (out, skipped))
    assert [(row["masked_text"], row["form_ungrammatical"]) for row in pairs] == [
        ("Dogs [MASK].", "barks"),
        ("cats [MASK]", "BARKS"),
    ]
    assert len(others) == 14 - 2
    assert (
        "2 new" in cli("import", tmp_path / "p.evalstudio", out, "--task", "pairs", "--dataset", "d").stderr
    )
    assert "It has Plur, Sing" in cli(*query, "--change", "Number=Plural", code=1).stderr
    assert "exactly one feature" in cli(*query, "--change", "A=b", "--change", "C=d", code=1).stderr
    assert "Choose from V, X" in cli(*query, "--target", "Z", code=1).stderr


def test_reference_counts(data):
    for case in json.loads((data / "treebanks/expected.json").read_text())["queries"]:
        found = PairMaker(data / "treebanks" / case["file"]).find(case["query"], most=0)
        assert {"matches": found.matches, "sentences": found.sentences}.items() >= case["recount"].items()


def test_no_spanish_match_is_lost_to_alignment(data):
    maker = PairMaker(data / "treebanks/es-gsd-supersm.conllu")
    found = maker.find("pattern { V [upos=VERB, Number=Sing]; }", "V", Alteration("Number", ("Plur",)))
    texts = {sentence.comment("sent_id"): sentence.comment("text") for sentence in maker.sentences}
    assert (len(found.candidates), len({one.sentence_id for one in found.candidates})) == (363, 205)
    assert all(
        one.form and one.before + one.form + one.after == texts[one.sentence_id] for one in found.candidates
    )


def test_the_capital_of_english_i_neither_spreads_nor_is_lost(tmp_path):
    def sentence(*forms):
        case = {"I": "Case=Nom", "me": "Case=Acc"}
        rows = (
            f"{n}\t{form}\t{'I' if form in case else form}\tX\t_\t{case.get(form, '_')}\t{n - 1}\tdep\t_\t_\n"
            for n, form in enumerate(forms, 1)
        )
        return "".join(rows) + "\n"

    (tmp_path / "t.conllu").write_text(
        sentence("I", "go") + sentence("So", "I", "go") + sentence("See", "me")
    )
    found = PairMaker(tmp_path / "t.conllu").find(
        "pattern { P [Case] }", "P", Alteration.parse(["Case=Nom|Acc"])
    )
    assert [(one.form, one.foils[0][1]) for one in found.candidates] == [
        ("I", "Me"),
        ("I", "me"),
        ("me", "I"),
    ]


def test_pairs_keep_their_sentences_document(cli, path, tmp_path):
    text = "# newdoc id = kennel\n" + path.read_text().replace("1\tcats", "# newdoc\n1\tcats")
    (tmp_path / "pets.conllu").write_text(text)
    query = ("--query", "pattern { V [upos=VERB] }", "--change", "Number=Sing")
    cli("pairs", tmp_path / "pets.conllu", *query, "-o", tmp_path / "pairs.csv")
    cli("import", tmp_path / "p.evalstudio", tmp_path / "pairs.csv", "--task", "pairs", "--dataset", "d")
    with evalstudio.open(tmp_path / "p.evalstudio") as project:
        assert [item.meta.get("document") for item in project.items("d")] == ["kennel", "pets 2"]
