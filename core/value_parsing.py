"""Numbers, dates and yes or no, as people spell them. Each reader returns the one spelling that is stored."""

import re
from datetime import UTC, date, datetime
from decimal import Decimal

from dateutil import parser
from django.utils.translation import gettext as _

from core.languages.formats import date_format, month_numbers
from core.text import folded

_YES_NO = dict.fromkeys(("yes", "y", "true", "1", "x"), "Yes") | dict.fromkeys(("no", "n", "false", "0"), "No")
_MAX_LENGTH = 40
MONTHS = {number: names[-1].lower() for number, names in enumerate(parser.parserinfo.MONTHS, 1)}
# Tried in this order, so 1,234 is over a thousand and 1.234 is not. Each has its decimal mark.
_NUMBERS = [
    (re.compile(r"[+-]?(\d+\.?\d*|\.\d+|[1-9]\d{0,2}([, '’]\d{3})+(\.\d+)?)", re.ASCII), "."),
    (re.compile(r"[+-]?(\d+,\d+|[1-9]\d{0,2}([. '’]\d{3})+(,\d+)?)", re.ASCII), ","),
]
_MONTHS = [
    re.compile(r"(?P<month>\d\d?(?=\D)|[^\W\d]{3,})(?:[ .,/-]*| of )(?P<year>\d{4})"),
    re.compile(r"(?P<year>\d{4})(?:[ .,/-]+|(?=\d\d|\D))(?P<month>\d\d?|[^\W\d]{3,})"),
]


class SpellingError(ValueError):
    """Its text follows the name of the field, in a sentence."""


class AmbiguousDateError(SpellingError):
    """The day and the month could be either way round."""


def read_yes_no(text: str) -> str:
    if answer := _YES_NO.get(folded(text)):
        return answer
    raise SpellingError(_("must be yes or no, not “%(text)s”.") % {"text": text})


def read_number(text: str) -> str:
    cleaned = folded(text).replace("\N{MINUS SIGN}", "-")
    for pattern, mark in _NUMBERS:
        if len(cleaned) <= _MAX_LENGTH and pattern.fullmatch(cleaned):
            digits = f"{Decimal(re.sub(rf'[^0-9{mark}-]', '', cleaned).replace(mark, '.')):f}"
            digits = digits.rstrip("0").removesuffix(".") if "." in digits else digits
            return "0" if digits == "-0" else digits
    raise SpellingError(_("must be a number, such as 1200 or 3.5, not “%(text)s”.") % {"text": text})


def read_date(text: str) -> str:
    """Return the date in the form 2026-11-03."""
    plain = _plain_date(text)
    year_first = re.match(r"\d{4}", plain)
    attempts = {_whole_date(plain, day_first) for day_first in (False, not year_first)}
    readings = sorted(filter(None, attempts))
    if not readings:
        raise SpellingError(_("must be a whole date, such as 3 November 2026, not “%(text)s”.") % {"text": text})
    if len(readings) > 1:
        one, other = (date_format(day, "j F Y") for day in readings)
        message = _("is ambiguous: “%(text)s” could be %(one)s or %(other)s. Write the month as a word.")
        raise AmbiguousDateError(message % {"text": text, "one": one, "other": other})
    return readings[0].isoformat()


def read_month(text: str) -> tuple[int, int] | None:
    """Return the year and the month, if the text names those and no day."""
    plain = _plain_date(text).lower().rstrip(".")
    match = next(filter(None, (pattern.fullmatch(plain) for pattern in _MONTHS)), None)
    if not match:
        return None
    typed = match["month"]
    if typed.isdecimal():
        numbers = {int(typed)} & MONTHS.keys()
    else:  # any beginning of its name will do, as in Sept and Febr
        numbers = {number for number, name in MONTHS.items() if name.startswith(typed)}
    return (int(match["year"]), numbers.pop()) if len(numbers) == 1 else None


def in_english_words(text: str) -> str:
    """Return a date with its month in English, if it is in a language that readers can have: “3 de marzo de 2026”.

    The reader's own language has no part in this, so that the address of a search means the same to everyone.
    """
    words = re.findall(r"\d+|[^\W\d]+", folded(text))
    names = [word for word in words if not word.isdecimal()]
    if all(len(word) > 2 and any(name.startswith(word) for name in MONTHS.values()) for word in names):
        return text
    known = month_numbers()
    months = [word for word in names if word in known]
    if len(months) != 1 or any(len(word) > 3 for word in names if word not in months):  # “de”, or the “er” of “1er”
        return text
    kept = [word for word in words if word.isdecimal() or word in months]
    return " ".join(MONTHS[known[word]] if word in months else word for word in kept)


def _plain_date(text: str) -> str:
    """Return a date with plain digits and separators."""
    if text.isascii():
        return text.strip()
    return re.sub(" ?[年月日] ?", "-", folded(text)).rstrip("-")


def _whole_date(text: str, day_first: bool) -> date | None:
    if len(text) > _MAX_LENGTH:
        return None
    try:
        # The parser fills gaps from its default, so two defaults that disagree show that a part is missing.
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
        )
    except (ValueError, ArithmeticError):
        return None
    return one if one == other else None
