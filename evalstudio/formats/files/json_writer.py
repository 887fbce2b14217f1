"""Records as JSON Lines."""

import json
from collections.abc import Iterable


def json_lines(records: Iterable[object]) -> str:
    text = "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)
    # JSON allows these in a string, but programs that use `splitlines` would cut the record there.
    for line_break in "\x85\u2028\u2029":
        text = text.replace(line_break, f"\\u{ord(line_break):04x}")
    return text
