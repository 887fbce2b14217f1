"""Which columns of tags are read, and that a comparison's files are read by one rule."""

import json
from pathlib import Path

import pytest

from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError, Question
from evalstudio.formats.files.columns import SEVERAL, join_names
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.builder import gather
from evalstudio.project.imports.recognising import read_source
from evalstudio.tasks.ner import TASK
from tests.formats.reading import marked, read
from tests.formats.spans.test_conll_tags import tagged

CASES = Path(__file__).parents[2] / "cases"
COARSE = "B-PER I-PER B-ORG B-PER O B-LOC"
FINE = "B-poet I-poet B-firm B-queen O B-LOC"
WORSE = "B-PER I-PER B-ORG O O B-LOC"
NOTHING = "O O O O O O"


def f1(result):
    (row,) = (row for row in json.loads(result.stdout) if row["metric"] == "f1" and row["slice"] == "all")
    return row["value"]


def scored(cli, gold, system, *options):
    return f1(cli("evaluate", "ner", "--gold", gold, "--system", system, "--json", *options))


def written(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    return [folder / f"{name}.txt" for name in texts]


@pytest.mark.parametrize(
    ("gold", "system", "options", "value"),
    [
        ("coarse-fine.gold.tsv", "coarse-fine.pred.tsv", [], 1),
        # Three of the five fine entities, and no others.
        ("coarse-fine.gold.tsv", "coarse-fine.pred.tsv", ["--column", "tags=NE-FINE-LIT"], 6 / 8),
        ("coarse-fine.gold.tsv", "coarse-fine.pred.tsv", ["--column", "tags=4"], 6 / 8),
        ("suffix-underscore.conll", "suffix-underscore.pred.conll", [], 1 / 3),
    ],
)
def test_scores(cli, gold, system, options, value):
    assert scored(cli, CASES / gold, CASES / system, *options) == pytest.approx(value)


@pytest.mark.parametrize(
    ("name", "options", "records"),
    [
        (
            "space-in-token.conll",
            ["--column", "tags=4"],
            {"Van Dam left Oslo": [("Van Dam", "PER"), ("Oslo", "LOC")], "He slept": []},
        ),
        (
            "label-with-space.conll",
            [],
            {
                "Nora Berg left Oslo": [("Nora", "First Name"), ("Berg", "Last Name"), ("Oslo", "City")],
                "Ivo stayed": [("Ivo", "First Name")],
            },
        ),
        ("hash-comments.tsv", [], {"노라가 왔다": [("노라", "PS")], "서울 비": [("서울", "LC")]}),
        ("tags-in-misc.conllu", [], {"Nora Berg left.": [("Nora Berg", "PER")]}),
    ],
)
def test_imports(cli, tmp_path, name, options, records):
    project, output = tmp_path / "p.evalstudio", tmp_path / "out.jsonl"
    cli("import", project, CASES / name, "--dataset", "d", "--task", "ner", *options)
    cli("export", project, "--dataset", "d", "--layer", "gold", "-o", output)
    corpus = read(output)
    assert dict(zip((item.text for item in corpus.items), marked(corpus), strict=True)) == records


def test_a_short_column_of_nothing_but_o_is_asked_about(cli, tmp_path):
    file = CASES / "space-in-token.conll"
    result = cli("import", tmp_path / "p.evalstudio", file, "--dataset", "d", "--task", "ner", code=1)
    assert "--column tags=4 (Only column 4: B-PER, B-LOC)" in result.output


def test_correct_space_after_is_not_space_after(cli, tmp_path):
    project, file = tmp_path / "p.evalstudio", CASES / "correct-space.conllu"
    cli("import", project, file, "--dataset", "d", "--task", "dependencies")
    cli("export", project, "--dataset", "d", "--table", "answers", "-o", tmp_path / "out.csv")
    assert "We met , then left" in (tmp_path / "out.csv").read_text()


def test_other_levels_are_counted():
    assert read(CASES / "coarse-fine.gold.tsv").notes == ["Left out: tags in NE-FINE-LIT (6)."]


@pytest.mark.parametrize(
    "text",
    [
        tagged(COARSE, FINE),
        "word first second\n" + tagged(COARSE, WORSE),
        "word,ana,ben\n" + tagged(COARSE, WORSE).replace(" ", ","),
        tagged(COARSE, "O O O O B-LOC O") * 3,
    ],
)
def test_what_is_not_evident_is_asked_and_each_reply_settles_it(text):
    with pytest.raises(Question, match="Several columns") as asked:
        read(text)
    readings = []
    for reply in asked.value.replies[:4]:
        corpus = read(text, columns=dict([reply.value.split("=")]))
        readings.append([sum(len(answer.spans) for answer in each.answers) for each in corpus.layers])
    (first,), (second,), both, nested = readings
    assert (both, nested) == ([first, second], [first + second])


@pytest.mark.parametrize("header", ["word pred gold", "Token y_pred NER", "form bert gold"])
def test_a_header_says_whose_a_column_is(header):
    corpus = read(f"{header}\n{tagged(WORSE, COARSE)}")
    spans = {each.layer.role: len(each.answers[0].spans) for each in corpus.layers}
    assert spans == {Role.GOLD: 4, Role.SYSTEM: 3}


@pytest.mark.parametrize(
    ("gold", "system", "choice"),
    [
        (tagged(FINE, COARSE), tagged(FINE, WORSE), "tags=3"),
        (tagged(COARSE, "O O O O B-X O"), tagged(WORSE, NOTHING), "tags=2"),
        ("word ner fine\n" + tagged(FINE, COARSE), "word fine ner\n" + tagged(WORSE, FINE), "tags=fine"),
        ("word ner fine\n" + tagged(COARSE, FINE), tagged(WORSE, NOTHING), "tags=ner"),
        (tagged(FINE, COARSE), tagged(WORSE), "tags=3"),
        (tagged(COARSE), tagged(COARSE, WORSE), "tags=2"),
    ],
)
def test_a_later_import_follows_the_first(cli, tmp_path, gold, system, choice):
    project, (gold, system) = tmp_path / "p.evalstudio", written(tmp_path, gold=gold, system=system)
    cli("import", project, gold, "--dataset", "d", "--task", "ner", "--column", choice)
    cli("import", project, system, "--dataset", "d", "--role", "system")
    assert f1(cli("score", project, "--json")) == pytest.approx(6 / 7)


@pytest.mark.parametrize(
    ("gold", "system"),
    [
        (tagged(COARSE, "_ _ _ _ _ _"), tagged(WORSE, NOTHING)),
        ("word ner fine\n" + tagged(COARSE, FINE), "word fine\n" + tagged(FINE)),
        ("word ner fine\n" + tagged(COARSE, FINE), "word ner fine bert\n" + tagged(COARSE, FINE, WORSE)),
        (tagged(COARSE), tagged(COARSE, NOTHING, NOTHING)),
        (tagged(COARSE, NOTHING), tagged(COARSE, NOTHING)),
    ],
)
def test_a_system_that_may_be_laid_out_otherwise_is_asked_about(tmp_path, gold, system):
    gold, system = written(tmp_path, gold=gold, system=system)
    with pytest.raises(Question, match=r"system\.txt"):
        gather(TASK, [gold], [system])


@pytest.mark.parametrize("role", [None, Role.GOLD, Role.SYSTEM])
@pytest.mark.parametrize(
    "file",
    [
        *(CASES / name for name in ("coarse-fine.gold.tsv", "tags-in-misc.conllu", "hash-comments.tsv")),
        *(CASES.parent / "formats/seeds" / name for name in ("columns.conll", "tokens.csv")),
    ],
)
def test_the_uses_that_the_preview_shows_read_the_same(file, role):
    source = Source(file)
    first = read_source(TASK, source.with_options(role=role))[1]
    layout, names = source.columns, {}
    assert sorted(layout.uses) == list(range(len(layout.headers)))
    for index, use in layout.uses.items():
        names.setdefault(use, []).append(layout.name(index))
    columns = {use: join_names(own) if use in SEVERAL else own[0] for use, own in names.items()}
    again = read(file, role=role, columns=columns)
    assert (again.items, again.layers) == (first.items, first.layers)


def test_comments_stand_anywhere():
    text = "# x:document_id = a\nAda\tB-PER\t_\n# page 2\nKing\tI-PER\t_\n#\tO\t_\n##ing\tO\t_\n"
    corpus = read(text + "# newdoc id = b\n\n# id: 7\nKent\tB-LOC\tQ1\n")
    assert [(item.key, item.text, item.meta) for item in corpus.items] == [
        ("", "Ada King # ##ing", {"document": "a"}),
        ("7", "Kent", {"document": "b"}),
    ]
    assert marked(corpus) == [[("Ada King", "PER")], [("Kent", "LOC")]]
    with pytest.raises(InputError, match=r"line 7.*'0' is not a tag"):
        read(text + "left\t0\t_\n")


@pytest.mark.parametrize(
    "text",
    [
        "B-PER\tAda\nO\tin\nB-LOC\tKent\n",
        "d1 0 Ada B-PER\nd1 1 in O\nd1 2 Kent B-LOC\n",
        "Ada\tB-PER\tQ1\nin\tO\t\nKent\tB-LOC\t\n",
        "Ada B-NP PER\nin B-PP O\nKent B-NP LOC\n",
        "#token\ttag\nAda\tB-PER\nin\tO\nKent\tB-LOC\n",
        "Our study\t\n\nWort\tLabel\nAda\tB-PER\nin\tO\nKent\tB-LOC\n",
        "# global.columns = NE FORM\nB-PER\tAda\nO\tin\nB-LOC\tKent\n",
        "Ada,B-PER\nin,O\nKent,B-LOC\n",
        "id,text,labels\n7,Ada in Kent,B-PER O B-LOC\n",
        """Sentence #,Sentence,Tag\nSentence: 1,Ada in Kent,"['B-PER', 'O', 'B-LOC']"\n""",
        "tokens\tner_tags\n['Ada' 'in' 'Kent']\t['B-PER' 'O' 'B-LOC']\n",
        '"word"\t"tag"\n"Ada"\t"B-PER"\n"in"\t"O"\n"Kent"\t"B-LOC"\n',
        "```conll\nAda B-PER\nin O\nKent B-LOC\n```\n",
        "text,tag\nAda,B-PER\nin,O\nKent,B-LOC\n",
        '{"word": "Ada", "ner": "B-PER"}\n{"word": "in", "ner": "O"}\n{"word": "Kent", "ner": "B-LOC"}\n',
    ],
)
def test_layouts(text):
    corpus = read(text, **({"header": False} if text.startswith("Ada,") else {}))
    assert (corpus.items[0].text, marked(corpus)) == ("Ada in Kent", [[("Ada", "PER"), ("Kent", "LOC")]])


def test_a_first_row_without_a_tag_may_be_a_header_or_a_slip():
    text = "Wort Etikett\nAda B-PER\nin O\n"
    with pytest.raises(Question, match="a header, or is it data"):
        read(text)
    assert read(text, header=True).items[0].text == "Ada in"
    with pytest.raises(InputError, match=r"line 1.*not a tag"):
        read(text, header=False)


def test_a_first_bare_label_is_known_by_its_coming_again():
    rest = "Ada person\nleft O\n" * 30
    assert marked(read(f"Word person\nof O\n{rest}"))[0][0] == ("Word", "person")
    with pytest.raises(Question, match="a header, or is it data"):
        read(f"Wort Etikett\n{rest}")


@pytest.mark.parametrize("stray", ["0.98", "Kent"])
def test_a_stray_cell_is_no_word_of_a_label(stray):
    with pytest.raises(InputError, match=r"line 3.*3 columns"):
        read(f"Ada B-PER\nin O\nKent B-LOC {stray}\n. O\n")


def test_a_short_line_outside_the_entities_is_named():
    with pytest.raises(InputError, match=r"line 3.*2 columns"):
        read("Ada B-PER B-PER\nKing I-PER I-PER\nleft O\n")


def test_nested_tags_in_one_cell():
    corpus = read("Bank B-ORG\nof I-ORG\nKent L-ORG|U-LOC\nfell O\n")
    assert marked(corpus) == [[("Bank of Kent", "ORG"), ("Kent", "LOC")]]


def conllu(*rows):
    return "".join("\t".join([*row.split()[:2], *"_" * 7, *row.split()[2:]]) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("rows", "text", "entity"),
    [
        (
            ["1-2 du _", "1 de _", "2 le NE=B-LOC", "3 Mans SpaceAfter=No|NE=I-LOC", "4 . _"],
            "de le Mans.",
            "le Mans",
        ),
        (["1-2 du ner=B-LOC", "1 de _", "2 le _", "3 Mans ner=E-LOC", "4 . ner=O"], "du Mans .", "du Mans"),
        (["1-2 du _", "1 de _ O", "2 le _ B-LOC", "2.1 x _ _", "3 Mans _ I-LOC"], "de le Mans", "le Mans"),
    ],
)
def test_multiword_tokens_and_empty_nodes(rows, text, entity):
    corpus = read(conllu(*rows))
    assert (corpus.items[0].text, marked(corpus)) == (text, [[(entity, "LOC")]])


def test_a_tables_documents_and_metadata():
    text = "doc_id,sentence,genre,word,tag\na,1,news,Ada,B-PER\n,,,left,O\nb,1,web,Kent,B-LOC\n"
    assert [(item.text, item.meta) for item in read(text, columns={"metadata": "genre"}).items] == [
        ("Ada left", {"genre": "news", "document": "a"}),
        ("Kent", {"genre": "web", "document": "b"}),
    ]


def test_a_sentence_with_too_few_tags_is_named():
    with pytest.raises(InputError, match=r"line 3.*2 tokens and 1 tag"):
        read("text,labels\nAda left,B-PER O\nin Kent,O\n")
