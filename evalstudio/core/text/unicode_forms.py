"""The Unicode form in which texts are compared: `ü` may be stored as one character or as two."""

import unicodedata

NFC, AS_GIVEN = "NFC", "none"


def in_form(text: str, form: str = NFC) -> str:
    return text if form == AS_GIVEN else unicodedata.normalize("NFC", text)
