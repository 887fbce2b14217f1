"""Numbers as people type them, brought to one spelling."""

import re
import unicodedata

from evalstudio.core.errors import InputError

_NUMBER = re.compile(r"([+-]?)([0-9]*)(?:[.,]([0-9]*))?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_SIGNS = str.maketrans({"−": "-", "–": "-", "٫": "."})


def number_spelling(typed: str) -> str:
    """`+03,50` is `3.5`: ASCII digits, a decimal point, and no needless zero or sign."""
    typed = typed.strip()
    plain = "".join(str(unicodedata.decimal(each, each)) for each in typed).translate(_SIGNS)
    match = _NUMBER.fullmatch(plain)
    if match is None or not (match[2] or match[3]):
        raise InputError(f"“{typed[:30]}” is not a number", remedy="Type one such as 12, -0.5 or 3,5.")
    sign, whole, decimals = match[1], match[2].lstrip("0") or "0", (match[3] or "").rstrip("0")
    digits = f"{whole}.{decimals}" if decimals else whole
    spelling = f"-{digits}" if sign == "-" and digits != "0" else digits
    if _THOUSANDS_OR_DECIMALS.fullmatch(plain):
        raise InputError(
            f"“{typed}” can be read in two ways", remedy=f"Type {spelling} or {plain.replace(',', '')}."
        )
    return spelling


def may_become_number(typed: str) -> bool:
    """Whether it is only the start of one, such as a minus sign, and so no mistake yet."""
    return re.fullmatch(r"[+-]?[.,]?", typed.strip().translate(_SIGNS)) is not None
