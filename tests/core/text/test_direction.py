from evalstudio.core.text.direction import directed, runs_right_to_left


def test_direction_follows_most_words():
    assert runs_right_to_left("BBC نشرت الخبر")
    assert runs_right_to_left("12 «שלום» world")
    assert runs_right_to_left("well then hello\nمرحبا", 16)
    assert not runs_right_to_left("שלום means peace in Hebrew")
    assert not runs_right_to_left("123")
    assert not runs_right_to_left("a \u200fAda")


def test_a_direction_mark_settles_it():
    assert runs_right_to_left("\u200fNew York Times כתב")
    assert not runs_right_to_left("\u200eBBC نشرت الخبر")


def test_only_lines_that_would_mislead_get_a_mark():
    lines = ["BBC نشرت الخبر", "نشرت الخبر", "שלום means peace", "", "peace"]
    assert directed("\n".join(lines)).split("\n") == [
        f"\u200f{lines[0]}",
        lines[1],
        f"\u200e{lines[2]}",
        *lines[3:],
    ]
