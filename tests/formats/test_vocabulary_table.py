from pathlib import Path

import pytest

from evalstudio.formats.files.source import Source
from evalstudio.formats.vocabulary_table import read_vocabulary


@pytest.mark.parametrize("cell", ["NYC|Big Apple", "['NYC', 'Big Apple']", "['NYC' 'Big Apple']"])
def test_aliases_with_bars_or_as_pandas_and_numpy_print_them(cell):
    source = Source(Path("places.tsv"), pasted=f"id\tname\taliases\nQ60\tNew York\t{cell}\n")
    assert [entry.aliases for entry in read_vocabulary(source)] == [("NYC", "Big Apple")]
