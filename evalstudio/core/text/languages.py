"""Languages, however they are spelt, and the scripts that they are written in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

# Only languages that change a tokenizer, or that shared tasks name in three letters, need be here.
_LANGUAGES = {
    "zh": ("CJK", "zho chi cmn yue wuu lzh chinese mandarin cantonese cn 中文 汉语 漢語 简体中文 繁體中文"),
    "ja": ("KANA", "jpn jp jap japanese 日本語"),
    "th": ("THAI", "tha thai ไทย"),
    "lo": ("LAO", "lao laotian"),
    "km": ("KHMER", "khm khmer cambodian"),
    "my": ("MYANMAR", "mya bur burmese myanmar"),
    "bo": ("TIBETAN", "bod tib tibetan"),
    "dz": ("TIBETAN", "dzo dzongkha"),
    "ko": ("HANGUL", "kor korean 한국어"),
    "ar": ("ARABIC", "ara arb arz arabic"),
    "he": ("HEBREW", "heb hebrew"),
    "hi": ("DEVANAGARI", "hin hindi"),
    "bn": ("BENGALI", "ben bengali"),
    "ta": ("TAMIL", "tam tamil"),
    "ru": ("CYRILLIC", "rus russian"),
    "uk": ("CYRILLIC", "ukr ukrainian"),
    "cs": ("LATIN", "ces cze czech"),
    "de": ("LATIN", "deu ger german deutsch"),
    "en": ("LATIN", "eng english"),
    "es": ("LATIN", "spa spanish"),
    "et": ("LATIN", "est estonian"),
    "fi": ("LATIN", "fin finnish"),
    "fr": ("LATIN", "fra fre french"),
    "is": ("LATIN", "isl ice icelandic"),
    "it": ("LATIN", "ita italian"),
    "pl": ("LATIN", "pol polish"),
    "pt": ("LATIN", "por portuguese"),
    "ro": ("LATIN", "ron rum romanian"),
    "tr": ("LATIN", "tur turkish"),
}
_CODES = {name: code for code, (_, names) in _LANGUAGES.items() for name in [code, *names.split()]}
UNSPACED_SCRIPTS = frozenset({"CJK", "KANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"})
"""Those written without spaces between words, as `main_script` names them."""
UNSPACED_LETTERS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""Their letters, for a character class of `regex`. Not Tibetan's, whose syllables a mark sets apart."""


def language_code(spelling: str) -> str:
    """`zh` for `zh-CN`, `zho_Hans`, `Simplified Chinese` or the pair `en-zh`; unknown ones in lower case."""
    parts: list[str] = re.findall(r"[^\W\d_]+", spelling)
    if parts and parts[0].islower():
        # In `en-MY` and `fr-CN` the capitals are a country.
        parts = [part for part in parts if not (len(part) == 2 and part.isupper())]
    names = [part.lower() for part in parts]
    known = [_CODES[name] for name in names if name in _CODES]
    if len(names) == 2 and len(known) == 1 and names[0] in _CODES and _is_other_language(known[0], names[1]):
        return names[1]
    return known[-1] if known else "".join(names[:1])


def _is_other_language(first: str, subtag: str) -> bool:
    """Tells the pair `zh-sw` from the locale `zh-tw`, for the countries where it would change a tokenizer."""
    countries = ("tw", "hk", "mo", "sg", "chs", "cht", "kh", "la", "mm", "bt", "in")
    return _LANGUAGES[first][0] in UNSPACED_SCRIPTS and len(subtag) <= 3 and subtag not in countries


def script_of_language(spelling: str) -> str:
    """As `main_script` names it; empty if unknown."""
    return _LANGUAGES.get(language_code(spelling), ("", ""))[0]


def main_script(texts: Iterable[str]) -> str:
    """The script of most letters, as Unicode's names begin: `LATIN`, `CJK`. Japanese is `KANA`."""
    scripts: Counter[str] = Counter()
    for letter, count in Counter("".join(texts)).items():
        if letter.isalpha():
            script = unicodedata.name(letter, "?").split()[0]
            scripts["KANA" if script in ("HIRAGANA", "KATAKANA") else script] += count
    # One ideograph says as much as a short word.
    han, kana = scripts.pop("CJK", 0), scripts.pop("KANA", 0)
    scripts["KANA" if kana * 10 > han else "CJK"] = 3 * (han + kana)
    script, count = scripts.most_common(1)[0]
    return script if count else ""
