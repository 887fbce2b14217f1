import gzip
import pickle
from pathlib import Path
from unittest.mock import patch

import pytest

from evalstudio.core.errors import InputError, Question
from evalstudio.formats.files import limits
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source


@pytest.fixture
def source(tmp_path):
    def make(content, name="données.txt", encoding=""):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Source(tmp_path / name, ReadOptions(encoding=encoding))

    return make


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("chosen", ["", "cp1250"])
def test_a_byte_order_mark_decides(source, encoding, chosen):
    file = source("\ufeffZoë in 北京 😀\r\n".encode(encoding), encoding=chosen)
    assert (file.text, file.notes) == ("Zoë in 北京 😀\r\n", [])


@pytest.mark.parametrize(
    ("encoding", "line"),
    [("cp1252", "“Zoë” paid 5 €"), ("cp1250", "Łódź"), ("cp1251", "Москва"), ("utf-16-le", "Zoë")],
)
def test_any_other_encoding_is_asked_for(source, encoding, line):
    content = f"ok\n{line}".encode(encoding)
    with pytest.raises(Question, match=rf"(?s)line 2.*--encoding {encoding}"):
        source(content).check()
    assert source(content, encoding=encoding).lines == ["ok", line]


def test_an_encoding_chosen_for_another_file_does_not_garble_utf_8(source):
    assert source("Łódź", encoding="cp1250").text == "Łódź"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Zoë é\n".encode() + b"caf\xe9\n", "line 2.*not valid UTF-8"),
        (b"a line\n" * 20 + b"\0", "line 21.*NUL"),
        (b"%PDF-1.7", "PDF"),
        (b"", "empty"),
        (gzip.compress(b"text" * 100, mtime=0)[:-9], "damaged"),
        ("ab".encode("utf-16") + b"\x00\xd8", "not valid UTF-16"),
    ],
)
def test_what_is_not_text_is_refused_with_its_cause(source, content, message):
    file = source(content)
    assert (file.head, file.head_lines, file.head_records, file.is_workbook) == ("", [], [], False)
    with pytest.raises(InputError, match=message):
        file.check()


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding_is_refused(source, encoding):
    with pytest.raises(InputError, match="no text encoding named"):
        source("ab", encoding=encoding).check()


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        Source(tmp_path / "gone.txt").check()
    with pytest.raises(InputError, match="folder"):
        _ = Source(tmp_path).text


def test_gzip_is_recognised_by_content(source):
    file = source(gzip.compress(b"a\nb"), "run.1.JSONL.gz")
    assert (file.lines, file.stem, file.suffix) == (["a", "b"], "run.1", ".jsonl")


def test_limits(source, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2 * limits.MEGABYTE)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 3 * limits.MEGABYTE)
    with pytest.raises(InputError, match="larger than 2 MB"):
        source(b"a" * (2 * limits.MEGABYTE + 1)).check()
    with pytest.raises(InputError, match="unpacks to more than 3 MB"):
        source(gzip.compress(b"a" * 4 * limits.MEGABYTE)).check()


@pytest.mark.parametrize(
    ("content", "part", "work", "cause"),
    [
        (gzip.compress(b"a" * 200, mtime=0), "data", "gzip.GzipFile", "unpacks to more"),
        (b"caf\xe9", "text", "as_utf8", "(?i)utf-8"),
        (b'{"text": ', "records", "RecordParser", "line 1"),
        (None, "_paths", "os.walk", "more than 0 files"),
    ],
    ids=["unpacking", "decoding", "parsing", "listing"],
)
def test_work_that_ended_in_a_refusal_is_not_repeated(source, monkeypatch, content, part, work, cause):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
    monkeypatch.setattr(limits, "FOLDER_FILES", 0)
    file = source(content, encoding="utf-8") if content else Source(source("a").path.parent)
    with pytest.raises(InputError, match=cause) as first:
        getattr(file, part)
    repeated = patch(f"evalstudio.formats.files.source.{work}", side_effect=AssertionError("done again"))
    with repeated, pytest.raises(InputError) as second:
        getattr(file, part)
    assert str(second.value) == str(first.value)


def test_all_of_a_long_file_is_checked_for_utf_8(source):
    text = "a😀\n" * 20_000
    assert source(text.encode(), encoding="cp1252").text == text
    cut_short = source(text.encode() + "😀".encode()[:3])
    assert cut_short.head == ""
    with pytest.raises(InputError, match="line 20001"):
        cut_short.check()


def test_lines_end_only_at_line_feeds(source):
    assert source("a\u2028b\rc\r\n\nd\n").lines == ["a\u2028b\rc", "", "d"]
    assert source("a\rb\r").lines == ["a", "b"]


def test_a_folder_lists_its_files_as_people_count(tmp_path):
    for name in ("d10.txt", "d2.TXT", ".hidden.txt", "notes.pdf", "sub/d1.txt", ".git/x.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x")
    assert [file.stem for file in Source(tmp_path).files([".txt"])] == ["d2", "d10", "d1"]


@pytest.mark.parametrize(
    ("content", "records"),
    [
        ('{"a": 1}\n\n{"a": 2}', [(1, {"a": 1}), (3, {"a": 2})]),
        ('[\n {"a": 1},\n {\n  "a": 2\n }\n]\n', [(2, {"a": 1}), (3, {"a": 2})]),
        ('["x", {}]\r\n["y", {}]\r\n', [(1, ["x", {}]), (2, ["y", {}])]),
        ('{\n "a": "x\u2028y"\n}', [(1, {"a": "x\u2028y"})]),
        ("[]", []),
    ],
)
def test_records_know_their_lines(source, content, records):
    assert source(content).records == records


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n{"a": 2\n{"a": 3}\n', "line 2.*not valid JSON"),
        ('[{"a": 1},\n{"a": 2}', "line 2.*not valid JSON"),
        ('{"a": ' + "[" * 101 + "]" * 101 + "}", "more than 100 levels"),
        ("[" * 100_000, "more than 100 levels"),
        ('{"a": ' + "9" * 5000 + "}", "too long"),
    ],
    ids=range(5),
)
def test_bad_json(source, content, message):
    with pytest.raises(InputError, match=message):
        _ = source(content).records


def test_what_cannot_be_stored_is_mended_without_moving_offsets(source):
    file = source(r'{"text": "a\ud83d b\u0000 \ud83d\ude00"}')
    assert file.records[0].value == {"text": "a\ufffd b\ufffd 😀"}
    assert "line 1" in file.notes[0]
    assert Source(Path("pasted"), pasted="a\ud800\0").text == "a\ufffd\ufffd"


def test_other_options_share_the_content_unless_the_encoding_differs(source):
    file = source("café".encode("cp1252"), encoding="cp1252")
    assert file.with_options(sheet="a").text == "café"
    assert file.with_options(encoding="cp1251").text == "cafй"
    file.path.unlink()
    assert (file.text, file.options.sheet) == ("café", "")


def test_an_option_for_one_file_of_a_folder_reaches_only_that_file(tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_bytes(b"caf\xe9")
    folder = Source(tmp_path, ReadOptions.of(encoding=["cp1252", "b.txt:cp1251"]))
    assert [file.text for file in folder.files()] == ["café", "cafй"]


def test_only_the_description_goes_to_another_process(source):
    file = source(b"x" * 100_000).with_options(layer="mine")
    size, sent = len(file.text), pickle.dumps(file)
    assert 10 * len(sent) < size
    received = pickle.loads(sent)
    assert (received.path, received.options, received.text) == (file.path, file.options, file.text)
