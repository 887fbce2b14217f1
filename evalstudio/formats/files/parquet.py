"""A Parquet file as JSON Lines, so that every reader of records and tables reads it."""

import json
import math
from collections import Counter
from os import PathLike
from typing import Any

from evalstudio.core.errors import InputError
from evalstudio.formats.files import limits


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:1000])


def json_lines(data: bytes, file: str | PathLike[str], left_out: Counter[str]) -> str:
    """A line for each row. Class numbers become the names that Hugging Face stores beside them."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    lines, size = [], 0
    try:
        table = ParquetFile(pyarrow.BufferReader(data))
        described = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        features = described.get("info", {}).get("features")
        for batch in table.iter_batches(batch_size=64, use_threads=False):
            for row in batch.to_pylist():
                lines.append(json.dumps(_plain(row, features, left_out), ensure_ascii=False, default=str))
                if (size := size + len(lines[-1])) > limits.UNPACKED_BYTES:
                    raise limits.unpacks_too_far(file)
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, AttributeError, OverflowError) as error:
        raise InputError("The Parquet file is damaged or cut short", file, remedy="Copy it again.") from error
    return "".join(f"{line}\n" for line in lines)


def _plain(value: Any, feature: Any, left_out: Counter[str]) -> Any:
    if isinstance(feature, list):
        feature = next(iter(feature), None)
    while isinstance(feature, dict) and "_type" in feature and "feature" in feature:
        feature = feature["feature"]
    feature = feature if isinstance(feature, dict) else {}
    if isinstance(value, dict):
        return {name: _plain(inner, feature.get(name), left_out) for name, inner in value.items()}
    if isinstance(value, list):
        return [_plain(inner, feature, left_out) for inner in value]
    if isinstance(value, int) and feature.get("_type") == "ClassLabel":
        # A test set whose answers are withheld has -1.
        return dict(enumerate(feature.get("names") or ())).get(value)
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            left_out["binary cells"] += 1
            return None
    return None if isinstance(value, float) and math.isnan(value) else value
