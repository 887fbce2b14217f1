"""Raters' tables that do not have a row for each item and a column for each rater."""

import json

import pytest


@pytest.fixture
def agree(cli, tmp_path):
    def run(text, *flags, code=0):
        (path := tmp_path / "ratings.csv").write_text(text)
        result = cli("agree", path, "--metric=cohen_kappa", "--json", *flags, code=code)
        return result.stderr if code else [(row["value"], row["n"]) for row in json.loads(result.stdout)]

    return run


@pytest.mark.parametrize(
    "text",
    [
        "rownames,Ana,Ben,Freq\n1,yes,yes,20\n2,yes,no,5\n3,no,yes,10\n4,no,no,15\n",
        "Ana,Ben,n\n1,1,20\n1,2,5\n2,1,10\n2,2,15\n",
    ],
)
def test_a_row_counts_as_often_as_its_frequency_says(agree, text):
    # They agree on 0.7, where chance gives 0.5 * 0.6 + 0.5 * 0.4.
    assert agree(text) == [(pytest.approx(0.4), 50)]


def test_a_frequency_that_may_be_a_words_is_asked_about(agree):
    text = "Ana,Ben,frequency\nyes,yes,2\nyes,no,1\nno,no,1\n"
    assert "--column count=frequency (Yes) or --column metadata=frequency" in agree(text, code=1)
    assert agree(text, "--column", "count=frequency") == [(pytest.approx(0.5), 4)]
    assert agree(text, "--column", "metadata=frequency") == [(pytest.approx(0.4), 3)]
    assert agree(text + "yes,yes,900\n") == [(pytest.approx(0.5), 4)]
    assert "cannot be negative" in agree(text.replace("2", "-2"), "--column", "count=frequency", code=1)


@pytest.mark.parametrize(
    ("text", "cause", "raters"),
    [
        (",yes,no\nyes,20,5\nno,10,15\n", "table of counts", "yes,no"),
        ("item,pos,neg\na,3,0\nb,1,2\nc,0,3\nd,2,1\n", "adds up to 3", "pos,neg"),
        ("coder,u1,u2\nAna,1,2\nBen,1,2\nCy,2,3\n", "one rater", "u1,u2"),
        (",u1,u2\nRater A,1,2\nRater B,1,2\nRater C,2,3\n", "one rater", "u1,u2"),
    ],
)
def test_columns_of_counts_or_of_items_are_not_taken_for_raters(agree, text, cause, raters):
    message = agree(text, code=1)
    assert cause in message
    assert f"--column raters={raters} " in message
    assert agree(text, "--column", f"raters={raters}")[0][1] == text.count("\n") - 1


@pytest.mark.parametrize("header", ["Wine,Judge,Scores", "document_id,annotator_id,annotation"])
def test_the_one_column_left_holds_what_was_rated(agree, header):
    rows = "1,A,1\n2,A,2\n3,A,2\n4,A,1\n1,B,1\n2,B,1\n3,B,2\n4,B,1\n"
    assert agree(f"{header}\n{rows}") == [(pytest.approx(0.5), 4)]


def test_ratings_as_numpy_writes_them(agree):
    assert agree("a,b\n1.0e+00,1\n2.0e+00,1\n2.0e+00,2\n1.0e+00,1\n") == [(pytest.approx(0.5), 4)]
