import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from evalstudio.core.distinct import distinct_objects, distinct_rows

numbers = st.sampled_from([0, 1, 2, -1, 2**31, 2**53, -(2**53), 2**63 - 1, -(2**63)])


@given(st.lists(st.tuples(numbers, numbers, numbers)))
def test_rows_are_numbered_as_a_dictionary_would(rows):
    firsts, which = distinct_rows(list(np.array(rows, np.int64).reshape(-1, 3).T))
    distinct = list(dict.fromkeys(rows))
    assert firsts.tolist() == [rows.index(row) for row in distinct]
    assert which.tolist() == [distinct.index(row) for row in rows]


def test_equal_objects_stay_apart_and_sequences_stay_whole():
    first, second = [1, 2], [1, 2]
    objects, which = distinct_objects([first, second, first, ()])
    assert (objects, which.tolist()) == ([first, second, ()], [0, 1, 0, 2])
    assert objects[0] is first
