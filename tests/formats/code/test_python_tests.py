import pytest

from evalstudio.formats.code.python_tests import BadTests, split_tests


def steps(code, entry_point=""):
    return [(part.kind, part.text) for part in split_tests(code, entry_point)]


def test_check_is_unfolded_with_loops_whole_and_no_free_passes():
    code = """
META = {}
def check(candidate):
    assert True, "for debugging"
    import random
    assert candidate(1) == [
        1]
    for n in range(3):
        assert candidate(n)
    print("done")
"""
    assert steps(code, "f") == [
        ("entry point", "f"),
        ("setup", "META = {}"),
        ("scope", "candidate = f"),
        ("setup", "import random"),
        ("test", "assert candidate(1) == [1]"),
        ("test", "for n in range(3):\n    assert candidate(n)\nprint('done')"),
    ]


@pytest.mark.parametrize(
    ("code", "entry_point", "tests"),
    [
        ("def check(c):\n if c(0): return\n assert c(1)", "f", ["check(f)"]),
        ("def check(c):\n assert c(1)\ncheck(f)", "f", ["check(f)"]),
        ("def test_a():\n assert f(1)\ndef test_b():\n assert f(2)", "", ["test_a()", "test_b()"]),
        (
            "def same(a, b):\n assert a == b\nsame(f(1), 1)\nsame(f(2), 2)",
            "",
            ["same(f(1), 1)", "same(f(2), 2)"],
        ),
        ("if __name__ == '__main__':\n assert f(1)", "", ["assert f(1)"]),
    ],
)
def test_other_ways_of_writing_tests(code, entry_point, tests):
    assert [text for kind, text in steps(code, entry_point) if kind == "test"] == tests


@pytest.mark.parametrize(
    ("code", "entry_point", "message"),
    [
        ("def check(c):\n assert c(1)", "", "would check nothing"),
        ("class T(TestCase):\n def test_a(self): self.assertTrue(f(1))", "", "would check nothing"),
        ("f(1) == 1", "", "would check nothing"),
        ("assert (", "", "not valid Python"),
        ("assert " + "-" * 50_000 + "1", "", "nested too deeply"),
        ("assert f(1)", "f; import os", "not a Python name"),
    ],
)
def test_tests_that_could_not_fail_or_run_are_refused(code, entry_point, message):
    with pytest.raises(BadTests, match=message):
        split_tests(code, entry_point)


@pytest.mark.parametrize(
    "idle",
    [
        "def test_more(n):\n    assert f(n)",
        "async def test_more():\n    assert f(2)",
        "class TestMore:\n    def test_it(self):\n        assert f(2)",
    ],
)
def test_tests_that_would_be_skipped_beside_others_are_refused(idle):
    with pytest.raises(BadTests, match="would never run"):
        split_tests(f"assert f(1)\n{idle}")
