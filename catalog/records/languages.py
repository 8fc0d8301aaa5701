"""Languages by their ISO 639-2 bibliographic codes, as MODS wants them: ger and fre, not deu and fra."""

import re
from functools import cache
from typing import NamedTuple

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
    return language.name if code and (language := _by_any_code().get(code)) else code


def names_of(codes: list[str]) -> str:
    return "; ".join(map(name_of, codes))


def tag_of(code: str) -> str:
    """For HTML and schema.org, which want the shortest code."""
    return (language.short or code) if code and (language := _by_any_code().get(code)) else code


def code_for_name(name: str) -> str:
    """From its name in English, for one that the pick list offers."""
    return _by_name().get(name.casefold(), "")


@cache
def _by_name() -> dict[str, str]:
    return {name.casefold(): code for code, name in choices()}


def code_for_tag(tag: str) -> str:
    """From an HTML lang attribute, such as de-AT, or from any ISO 639 code."""
    primary = re.split("[-_]", tag.strip().lower())[0]
    language = _by_any_code().get(primary) if primary else None
    return language.code if language and (language.short or language.code in _ALSO_OFFERED) else ""
