"""A short, seeded round of the fuzzer. A trial raises whatever is not our own error."""

import random

import pytest

from evalstudio.tasks import task_names
from tests.formats.fuzzing import other_trials, reader_trials


@pytest.mark.parametrize("task", task_names())
def test_damaged_files_raise_only_our_own_errors(task, tmp_path):
    for trial in reader_trials([task], tmp_path).values():
        for number in range(40):
            trial(random.Random(number))


@pytest.mark.parametrize("parser", ["ratings", "queries"])
def test_damaged_ratings_and_queries_raise_only_our_own_errors(parser, tmp_path):
    trial = other_trials(tmp_path)[parser]
    for number in range(300):
        trial(random.Random(number))
