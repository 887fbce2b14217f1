"""Chosen columns that only some of a command's files have, and replies that must keep earlier choices."""

import pytest

from evalstudio.core.errors import InputError, Question
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.builder import ImportBuilder, gather
from evalstudio.tasks import get_task
from tests.formats.reading import marked, read

LEVELS = "Ann\tB-PER\tB-actor\nran\tO\tO\nto\tO\tO\nRome\tB-LOC\tB-city\n"


@pytest.fixture
def compare(tmp_path):
    def run(task, texts, *columns):
        gold, *systems = paths = [tmp_path / f"{name}.tsv" for name in texts]
        for path, text in zip(paths, texts.values(), strict=True):
            path.write_text(text, encoding="utf-8")
        options = ReadOptions.of(dict(choice.split("=") for choice in columns))
        return gather(get_task(task), [gold], systems, options)

    return run


def offered(call, place):
    with pytest.raises(Question) as asked:
        call()
    return asked.value.replies[place]


def test_gold_that_lacks_the_chosen_level_is_not_read_at_another(compare):
    files = {"g": f"token\tner\tner_fine\n{LEVELS}", "s": f"token\tcoarse\tfine\n{LEVELS}"}
    reply = offered(lambda: compare("ner", files, "tags=fine"), 1)
    corpus = compare("ner", files, "tags=fine", f"{reply.file}:{reply.value}")
    assert marked(corpus, 0) == marked(corpus, 1) == [[("Ann", "actor"), ("Rome", "city")]]


def test_a_system_is_not_read_from_the_column_that_was_passed_over_in_another(compare):
    files = {
        "g": "question\tanswer\nWho?\tAnn\n",
        "a": "question\tfinal\toutput\nWho?\tAnn\tI think Ann\n",
        "b": "question\tfinal_answer\toutput\nWho?\tAnn\tI think Ann\n",
    }
    with pytest.raises(Question, match=r"b\.tsv.*no column 'final'.*prediction=final_answer"):
        compare("answers", files, "prediction=final")
    files["b"] = "question\toutput\nWho?\tBob\n"
    corpus = compare("answers", files, "prediction=final")
    assert [each.answers[0].text for each in corpus.layers] == ["Ann", "Ann", "Bob"]


def test_each_file_ignores_those_of_the_chosen_columns_that_it_has(compare):
    files = {
        "g": "source\treference\tdraft\nIt rains.\tEs regnet.\tEs regnete.\n",
        "s": "source\tmt\tdraft\told\nIt rains.\tEs gießt.\tRegen.\tNass.\n",
    }
    corpus = compare("translation", files, "ignore=draft,old")
    assert [each.answers[0].text for each in corpus.layers] == ["Es regnet.", "Es gießt."]
    with pytest.raises(InputError, match="no column 'olde'"):
        compare("translation", files, "ignore=draft,old,olde")


@pytest.mark.parametrize(("place", "texts"), [(0, ("Ada", "King", "Byron")), (1, ("Ada", "King|Byron"))])
def test_a_reply_about_bars_keeps_the_other_columns_of_answers(place, texts):
    table = "question\tanswer\taliases\nWho?\tAda\tKing|Byron\n"
    key, _, names = offered(lambda: read(table, "answers"), place).value.partition("=")
    assert read(table, "answers", columns={key: names}).layers[0].answers[0].texts == texts


def test_a_reply_keeps_the_columns_that_are_metadata_already():
    table = "question\tbest answer\tworst answer\nWho?\tAda\tBob\n"
    reply = offered(lambda: read(table, "answers", columns={"metadata": "worst answer"}), -1)
    corpus = read(table, "answers", columns=dict([reply.value.split("=")]))
    assert corpus.items[0].meta == {"best answer": "Ada", "worst answer": "Bob"}


@pytest.mark.parametrize(("header", "columns"), [("team", {"system": "team"}), ("system", {})])
def test_a_column_of_systems_names_needs_one_of_their_texts(header, columns):
    table = f"source\tdraft\t{header}\nYes\tJa\ta\nNo\tNein\ta\nYes\tDoch\tb\nNo\tNie\tb\n"
    assert offered(lambda: read(table, "translation", columns=columns), 0).value == "translation=draft"
    corpus = read(table, "translation", columns={**columns, "translation": "draft"})
    assert {each.layer.name: each.answers[1].text for each in corpus.layers} == {"a": "Nein", "b": "Nie"}


def test_a_system_is_not_scored_on_its_copy_of_the_gold(compare):
    files = {
        "g": "question\tanswer\nWho?\tAnn\nWhere?\tRome\n",
        "s": "question\tanswer\tllama\nWho?\tAnn\tIt was Ann.\nWhere?\tRome\tOslo\n",
    }
    reply = offered(lambda: compare("answers", files), 1)
    assert [each.text for each in compare("answers", files, reply.value).layers[1].answers] == [
        "It was Ann.",
        "Oslo",
    ]
    files["s"] = (
        "question\tanswer\tcontext\ttopic\nWho?\tAnn\tAnn ran.\tsport\nWhere?\tOslo\tIn Oslo.\tcities\n"
    )
    assert [each.text for each in compare("answers", files).layers[1].answers] == ["Ann", "Oslo"]


def test_a_reply_about_a_later_part_of_a_folder_is_for_that_part(tmp_path):
    (tmp_path / "a.tsv").write_text(f"token\tcoarse\tfine\n{LEVELS}")
    (tmp_path / "b.tsv").write_text(f"token\tner\tner_fine\n{LEVELS.replace('Ann', 'Bob')}")

    def gathered(options):
        builder = ImportBuilder(get_task("ner"))
        builder.add([Source(tmp_path, options)])
        return builder.corpus()

    options = ReadOptions(columns={"tags": "fine"})
    reply = offered(lambda: gathered(options), 1)
    corpus = gathered(options.with_option(reply.option, f"{reply.file}:{reply.value}"))
    assert marked(corpus) == [[(name, "actor"), ("Rome", "city")] for name in ("Ann", "Bob")]
    with pytest.raises(InputError, match="not among the files"):
        gathered(options.with_option("column", "b.tsv:tags=ner_fine").with_option("role", "b.tsv:system"))
