"""One form for the characters that readers cannot tell apart, or cannot type."""

import unicodedata
from functools import lru_cache

import regex
from anyascii import anyascii

APOSTROPHES = "`´ʹʻʼʽʾʿˈ′׳ꞌ"  # which Unicode does not count as quotation marks
_LOOKALIKES = str.maketrans(dict.fromkeys(APOSTROPHES.replace("`", ""), "'") | dict.fromkeys("″״ʺ", '"'))
# Keyboards for Arabic, Persian and Urdu each have their own form of these.
_ARABIC_VARIANTS = {"ا": "ٱٲٳ", "ي": "یىےې", "ك": "کڪ", "ه": "ةەہۃھ", ",": "،٬", ".": "٫", ";": "؛", "?": "؟"}
_ARABIC = {variant: plain for plain, variants in _ARABIC_VARIANTS.items() for variant in variants}
# Accents, the optional vowels of Hebrew, Arabic and Syriac, and what is never seen. Other marks spell other letters.
_DROPPED = regex.compile(
    r"[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f\N{ARABIC TATWEEL}"
    r"\p{Default_Ignorable_Code_Point}[\p{Mn}&&[\p{scx=Hebrew}\p{scx=Arabic}\p{scx=Syriac}]]]",
    regex.V1,
)
_OWN_LETTER = regex.compile(r"[\p{Cyrillic}\p{Hiragana}\p{Katakana}--[ёѐѝ]]", regex.V1)  # й is not и, nor が か
_LATIN = regex.compile(r"[\p{Latin}&&\p{Ll}]", regex.V1)
_QUOTATION_MARK = regex.compile(r"\p{Quotation_Mark}")
_DASH = regex.compile(r"\p{Dash}")


def plain_characters(text: str) -> str:
    """Return the text with each character in its plain, lower-case form."""
    composed = unicodedata.normalize("NFKC", text.translate(_LOOKALIKES))
    return "".join(map(_plain, composed.casefold()))


@lru_cache(20_000)
def _plain(character: str) -> str:
    if character.isascii():
        return character
    if _DROPPED.match(character):
        return ""
    if _OWN_LETTER.match(character):
        return character
    parts = unicodedata.normalize("NFD", character)
    if parts != character:
        return "".join(map(_plain, parts))
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if _LATIN.match(character):  # ø, ł and æ, which Unicode does not take apart
        letters = anyascii(character).lower()
        return letters if letters.isalpha() else character
    if _QUOTATION_MARK.match(character):
        return "'" if "SINGLE" in unicodedata.name(character) else '"'
    if _DASH.match(character):
        return "-"
    return _ARABIC.get(character) or character.translate(_LOOKALIKES)
