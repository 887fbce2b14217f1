import pytest

import evalstudio
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.judgments import Judgment, Outcome, Protocol

WARNING = "Figures may change once you choose between the versions of 2 answers."


@pytest.fixture
def project(tmp_path):
    """One judge has judged another pair of systems in each of two hand-outs."""
    files = [tmp_path / name for name in ("src.en", "ref.de", "a.de", "b.de", "c.de")]
    for file in files:
        file.write_text(f"{file.stem} one\n{file.stem} two\n")
    with evalstudio.create(tmp_path / "mt.evalstudio") as made:
        made.import_files(files, dataset="de", task="translation")
        for other in ("Anonymous 2", "Anonymous 3"):
            with evalstudio.open(made.hand_out("ana", tmp_path / f"{other}.evalstudio").path) as copy:
                verdict = Judgment(Protocol.PREFERENCE, "Anonymous 1", other, outcome=Outcome.FIRST)
                for item in copy.items("de"):
                    copy.put_answer("de", "ana", item.id, Answer(judgments=(verdict,)))
        made.merge(tmp_path)
        yield made


def told(project):
    report = project.path.with_suffix(".html")
    project.report(report)
    return [
        WARNING in project.score("de").attrs["notes"],
        WARNING in project.rank("de").attrs["notes"],
        WARNING in project.export("de", project.path.with_suffix(".csv")),
        WARNING in report.read_text(encoding="utf-8"),
    ]


def test_every_way_to_a_score_warns_until_the_versions_are_settled(project):
    assert told(project) == [True] * 4
    project.unite_versions()
    assert told(project) == [False] * 4
