"""The units in which a file may count its offsets, by their names in `--offsets`."""

CODE_POINTS = "codepoints"
TOKENS = "tokens"
TOKENS_INCLUSIVE = "tokens+inclusive"
TOKENS_FROM_1 = "tokens+from-1+inclusive"

OFFSET_UNITS = {
    CODE_POINTS: "Characters",
    "utf-16": "UTF-16 units",
    "crlf-as-one": "Characters, CRLF as one",
    "utf-16+crlf-as-one": "UTF-16 units, CRLF as one",
    "lf-as-two": "Characters, a line end as two",
    "nfc": "Characters, with accents composed",
    "bytes": "UTF-8 bytes",
    "from-1": "Characters from 1",
    "inclusive": "Characters, end included",
    "from-1+inclusive": "Characters from 1, end included",
    TOKENS: "Tokens, end left out",
    TOKENS_INCLUSIVE: "Tokens, end included",
    TOKENS_FROM_1: "Tokens from 1, end included",
}
"""Each unit's title. Unless it says otherwise, offsets start at 0 and the end is exclusive."""
