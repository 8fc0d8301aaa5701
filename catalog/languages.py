"""Languages by their ISO 639-2 bibliographic codes, as MODS wants them: ger and fre, not deu and fra."""

import re
from functools import cache

import pycountry


@cache
def _table() -> list[tuple[str, str, str]]:
    """Code, two-letter code and name, of the languages that have both codes."""
    return [
        (getattr(language, "bibliographic", language.alpha_3), language.alpha_2, language.name)
        for language in pycountry.languages
        if hasattr(language, "alpha_2")
    ]


def choices() -> list[tuple[str, str]]:
    return sorted(((code, name) for code, _short, name in _table()), key=lambda pair: pair[1])


def name_of(code: str) -> str:
    return next((name for known, _short, name in _table() if known == code), code) if code else ""


def code_for_tag(tag: str) -> str:
    """From an HTML lang attribute, such as de-AT."""
    primary = re.split("[-_]", tag.lower())[0]
    return next((code for code, short, _name in _table() if primary in (code, short)), "") if primary else ""
