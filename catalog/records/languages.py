"""Languages by their ISO 639-2 bibliographic codes, as MODS wants them: ger and fre, not deu and fra."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from core.languages.formats import translated_name

# ISO 639-2 codes with no two-letter twin, which the pick list offers too.
_ALSO_OFFERED = {"ast", "ceb", "chr", "fil", "gsw", "haw", "hmn", "kok", "mul", "nds", "sco", "tpi", "und", "zxx"}


class _Language(NamedTuple):
    code: str
    short: str  # its two-letter code, if it has one
    name: str


@cache
def _by_any_code() -> dict[str, _Language]:
    import pycountry  # slow to load

    found: dict[str, _Language] = {}
    for each in pycountry.languages:
        code = getattr(each, "bibliographic", each.alpha_3)
        language = _Language(code, getattr(each, "alpha_2", ""), re.sub(r" \((macrolanguage|1\d+-)\)", "", each.name))
        found |= dict.fromkeys(filter(None, (each.alpha_3, code, language.short)), language)
    return found


def choices() -> list[tuple[str, str]]:
    offered = {(code, name) for code, short, name in _by_any_code().values() if short or code in _ALSO_OFFERED}
    return sorted(offered, key=lambda pair: pair[1])


def name_of(code: str) -> str:
    language = _by_any_code().get(code) if code else None
    if not language:
        return code
    return translated_name(language.short or code) or language.name


def names_of(codes: list[str]) -> str:
    return "; ".join(map(name_of, codes))


def tag_of(code: str) -> str:
    """Return the language's shortest code, which HTML and schema.org want."""
    language = _by_any_code().get(code) if code else None
    return language.short if language and language.short else code


@lru_cache(256)
def code_for_name(name: str) -> str:
    """Return the code of a language that the pick list offers, given its name in English."""
    return next((code for code, offered in choices() if offered.casefold() == name.casefold()), "")


def code_for_tag(tag: str) -> str:
    """Return our code for an HTML lang attribute, such as de-AT, or for any ISO 639 code."""
    primary = re.split("[-_]", tag.strip().lower())[0]
    language = _by_any_code().get(primary) if primary else None
    return language.code if language and (language.short or language.code in _ALSO_OFFERED) else ""
