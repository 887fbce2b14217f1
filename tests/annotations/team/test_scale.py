from evalstudio.annotations.team.ratings import Scale


def test_the_ends_of_a_scale_are_written_in_full():
    assert str(Scale(low=0.5, high=1234567)) == "0.5..1234567"
