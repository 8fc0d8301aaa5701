"""Dates and the names of languages as the reader's language writes them, from the Unicode CLDR data in Babel."""

from datetime import date, datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf.locale import LANG_INFO
from django.utils import formats

from core.languages.catalogues import ENGLISH, current, offered, primary
from core.text import folded

if TYPE_CHECKING:
    from babel import Locale

# Our ways of writing a day for people, and CLDR's names for them. Any other format is for programs, or is a time.
_STYLES = {"j F Y": "long", "j M Y": "medium"}
_SKELETONS = {"F Y": "yMMMM", "M Y": "yMMM", "j F": "MMMMd", "j M": "MMMd"}


def date_format(value: date, pattern: str) -> str:
    """Format as Django's function of this name does, but with the words in the order of the reader's language."""
    of_day, comma, of_time = pattern.partition(", ")
    locale = None if current() == ENGLISH else _locale(current())
    if not locale or of_day not in _STYLES | _SKELETONS:
        return formats.date_format(value, pattern)
    from babel.dates import format_date, format_skeleton

    day = value.date() if isinstance(value, datetime) else value
    if of_day in _STYLES:
        text = format_date(day, _STYLES[of_day], locale)
    else:
        text = format_skeleton(_SKELETONS[of_day], day, locale=locale)
    if locale.language == "fr" and text.startswith("1 "):  # which CLDR leaves out
        text = f"1er{text[1:]}"
    return text + comma + (formats.date_format(value, of_time) if of_time else "")


def month_numbers() -> dict[str, int]:
    """Return the months by their folded names, long and short, in every language on offer but English."""
    locales = filter(None, map(_locale, offered()[1:]))
    tables = [each.months[use][width] for each in locales for use in each.months for width in ("abbreviated", "wide")]
    return {folded(name).rstrip("."): number for table in tables for number, name in table.items()}


def own_name(code: str) -> str:
    """Return what a language calls itself."""
    name = LANG_INFO.get(code, {}).get("name_local")  # which spares an English page the loading of Babel
    if not name:
        locale = _locale(code)
        name = (locale and locale.display_name) or code
    return _capitalised(str(name))


def english_name(code: str) -> str:
    name = LANG_INFO.get(code, {}).get("name")
    if not name:
        locale = _locale(code)
        name = (locale and locale.english_name) or code
    return str(name)


def translated_name(tag: str) -> str:
    """Return a language's name in the reader's language, or "" if that is English or has none for it."""
    locale = None if current() == ENGLISH else _locale(current())
    return _capitalised(locale.languages.get(tag, "")) if locale else ""


def tag_for(code: str) -> str:
    """Return the tag for any ISO 639 code: fr for fre."""
    from babel.core import get_global

    return str(get_global("language_aliases").get(code, code)).lower().replace("_", "-")


def is_right_to_left(code: str) -> bool:
    locale = None if code == ENGLISH else _locale(code)
    return bool(locale and locale.text_direction == "rtl")


@lru_cache(64)
def _locale(code: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    for each in (code, primary(code)):
        try:
            return Locale.parse(each, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
    return None


def _capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]
