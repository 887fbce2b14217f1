import pytest

from evalstudio.annotations.trees import ParseTree
from evalstudio.core.errors import InputError
from evalstudio.formats.treebanks.brackets import BRACKETS
from tests.formats.fuzzing import SEEDS
from tests.formats.reading import read

ONE, TWO = "(S (NP (PRP It)) (VP (VBZ works)))", "(NP (DT a) (NN cat))"


def trees(content, **options):
    return [answer.trees[0].bracketed for answer in read(content, "constituency", **options).first_answers]


def test_a_tree_knows_its_words_and_brackets():
    tree = ParseTree("( (S (NP (NP (PRP It))) (X) (VP (VBZ works) (-LRB- -LRB-))))")
    assert [(leaf.tag, leaf.text) for leaf in tree.leaves] == [
        ("PRP", "It"),
        ("VBZ", "works"),
        ("-LRB-", "("),
    ]
    assert tree.constituents == (
        ("", 0, 3),
        ("S", 0, 3),
        ("NP", 0, 1),
        ("NP", 0, 1),
        ("X", 1, 1),
        ("VP", 1, 3),
    )
    assert tree.labels == ["", "S", "NP", "NP", "X", "VP"]


@pytest.mark.parametrize(
    "content",
    [
        f"{ONE}\n{TWO}",
        f"{ONE}\n{TWO}".replace(" ", "\u00a0"),
        f"tree,id\n{ONE},1\n{TWO},2",
        f"\n\n{ONE}\r\n\r\n{TWO}\r\n\r\n",
        f"# sentence 1\n{ONE}\n%% two\n\ufeff{TWO}\n",
        f"<DOC>\n<DATE>1998 (May)</DATE>\n<S ID=1>\n{ONE}\n</S>\n<s id=2> {TWO} </s>\n</DOC>\n",
        "(S\n  (NP (PRP It) )\n\n\t(VP (VBZ\n works)\n  )\n) (NP (DT a)\n  (NN cat))\n",
        "(S\n(NP (PRP It))\n(VP (VBZ works)))\n(NP\n(DT a)\n(NN cat))\n",
        "( S ( NP ( PRP It ) ) ( VP ( VBZ works ) ) )\n\u00a0 (NP(DT a)(NN cat))\n",
    ],
)
def test_layout_does_not_matter(content):
    assert trees(content) == [ONE, TWO]


def test_a_treebanks_file_keeps_its_traces_and_features_but_not_in_the_text():
    corpus = read(SEEDS / "indented.mrg", "constituency")
    assert [item.text for item in corpus.items] == ["Zoë tried to sing ( twice ) .", "", "cafés 1/2"]
    assert corpus.lines == [4, 13, 14]
    written = BRACKETS.write(corpus).text
    assert written.splitlines()[1:] == ["(())", r"( (NP (NC##lem=café|n=p## cafés) (CD 1\/2)))"]
    assert "(S (NP-SBJ (-NONE- *-1)) (VP (TO to)" in written
    assert trees(written) == written.splitlines()


@pytest.mark.parametrize(
    "failure",
    [
        "(())",
        "()",
        "(ROOT)",
        "(ROOT (S ))",
        "Sentence skipped: no PCFG fallback.\nSENTENCE_SKIPPED_OR_UNPARSABLE",
    ],
)
def test_a_failed_parse_keeps_its_place(failure):
    assert trees(f"{failure}\n{ONE}\n{failure}\n{TWO}\n") == ["(())", ONE, "(())", TWO]


def test_a_word_may_hold_a_no_break_space_and_a_line_several_brackets():
    corpus = read("(NP (CD 1\u00a01/2)) (NNS pints)\n", "constituency")
    assert [item.tokens for item in corpus.items] == [((0, 5), (6, 11))]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("(S (NP (NN x))", r"The tree that starts here is never closed\. Balance"),
        (
            f"(S (NN x)\n{ONE}\n(S (NN y)))",
            "The tree that starts here is still open where another starts, on line 3",
        ),
        ("(S (NN x)))", r"There is one closing bracket too many\. Balance"),
        ("(S (-LRB- () (NN x) (-RRB- )))", "The tree that starts here has an empty bracket.*-LRB-"),
        ("(NP the cat)", r"The word 'cat' has no tag\. Give each word"),
        ("(NP (DT the) cat)", "The word 'cat' has no tag"),
        ("(NP the (NN cat))", "The word 'the' has no tag"),
        (f"-41.2 {ONE}", r"'-41\.2' stands outside any tree\. Remove it"),
    ],
)
def test_a_malformed_tree_is_named_with_its_line(bad, message):
    with pytest.raises(InputError, match=f"file.txt, line 2: {message}"):
        trees(f"{ONE}\n{bad}\n{TWO}\n")


def test_prose_in_brackets_is_no_treebank():
    with pytest.raises(InputError, match="no format for constituency"):
        trees("(Reuters) The ferry left.\n(AP) So did the train.\n")


def test_a_table_of_trees_keeps_its_other_columns_and_its_failures():
    corpus = read(f'id,genre,parse\na,news,"(S\n (NN x))"\nb,web,\nc,web,{TWO}\n', "constituency")
    assert [answer.trees[0].bracketed for answer in corpus.first_answers] == ["(S (NN x))", "(())", TWO]
    assert [(item.key, item.meta["genre"]) for item in corpus.items] == [
        ("a", "news"),
        ("b", "web"),
        ("c", "web"),
    ]
