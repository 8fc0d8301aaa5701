"""What one cell holds: addresses, a name, or only a way of saying "nothing"."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from unicodedata import normalize

from django.core.exceptions import ValidationError
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from publicsuffixlist import PublicSuffixList

from collection.models import Seed
from collection.sites.seed_keys import clean_seed
from crawler.urls import host_of

_NOTHING = re.compile(
    r"[\W_]*((#?n[./]?a|nil|null|nan|none|unknown|tb[acd]|pending|(no|not|none) (found|known|available|applicable|yet)"
    r"|no( (web ?)?(site|page|url))?( found| yet)?)[\W_]*)?",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^([-*•·–]|\d{1,6}[.)])\s+")
_MARKDOWN_LINK = re.compile(r"\[[^\]]*\]\((https?://\S+)\)")
_FILE_ENDING = r"\.(pdf|rtf|od[tsp]|docx?|xlsx?|pptx?|html?|aspx?|php|txt|csv|xml|zip|jpe?g|png|gif|mp[34])"
_FILE = re.compile(rf"https?://[^\s/,;]+/[^\n\t:]*{_FILE_ENDING}([?#]\S*)?", re.I)
# Signs that one address has ended, or another has begun.
_SECOND_ADDRESS = re.compile(
    rf"{_FILE_ENDING}[\s,;|]|/[,;|]|/\s+[^/]*\.\w+/|[\s,;|](www\.|[\w.-]+\.[a-z]{{2,}}/)", re.I
)
_BETWEEN_ADDRESSES = re.compile(r"[,;|]?\s+(?:[,;|]\s+)?|(?<=[^=])[,;|](?=https?://|www\.)")
_DATED = re.compile(r"(.+?)(?: from (\d{4}-\d\d-\d\d))?(?: until (\d{4}-\d\d-\d\d))?")
_RESERVED = (".example", ".test", ".invalid", ".local", ".internal", "localhost")  # in no list of suffixes
# Text that a spreadsheet program would run as a formula, or turn into a number or a date.
_FRAGILE = re.compile(r"'*([=+\-@]|(0\d+|\d{12,}|\d+[eE]\d+|\d+\.\d*0|\d+[-/:]\d+([-/:]\d+)?)$)")


def guarded(text: str) -> str:
    """Return the text with an apostrophe in front, if a spreadsheet program would otherwise change it."""
    return f"'{text}" if _FRAGILE.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FRAGILE.match(text) else text


def says_nothing(text: str) -> bool:
    """Return whether a cell is empty, or says something like "n/a", "?" or "no website"."""
    return not text or (len(text) < 30 and bool(_NOTHING.fullmatch(text)))


def tidy(text: str) -> str:
    return " ".join(normalize("NFC", text).split())


def shown(text: str) -> str:
    return text if len(text) <= 80 and text.isprintable() else Truncator(tidy(text[:200])).chars(80)


def addresses_in(text: str) -> list[str]:
    """Return the addresses in a cell. Raise ValidationError if it holds anything else."""
    if says_nothing(text):
        return []
    bare = _BULLET.sub("", text)
    if link := _MARKDOWN_LINK.fullmatch(bare):
        bare = link[1]
    pieces = [piece for piece in _BETWEEN_ADDRESSES.split(bare) if piece]
    if len(pieces) == 1:
        return [_address(pieces[0])]
    if is_file_with_spaces(bare):
        return [_address(bare)]
    with suppress(ValidationError):
        return [_address(piece) for piece in pieces]
    if "://" in text or "www." in text:
        raise ValidationError(_("“%s” has more in it than web addresses. Leave only the address.") % shown(text))
    raise _no_address(text)


def is_file_with_spaces(text: str) -> bool:
    """Return whether it is one address, such as https://example.org/Minutes, May 2026.pdf."""
    return " " in text and bool(_FILE.fullmatch(text)) and not _SECOND_ADDRESS.search(text)


def looks_like_address(text: str) -> bool:
    """Return whether a cell belongs in a column of addresses. ftp:// and the like count too."""
    if re.match(r"[a-zA-Z]+://\S", text):
        return True
    try:
        return ("." in text or "localhost" in text) and bool(addresses_in(text))
    except ValidationError:
        return False


def seeds_in(text: str) -> list[Seed]:
    """Return unsaved seeds. Each line is an address, perhaps followed by: from 2026-01-31 until 2026-11-04."""
    seeds = []
    for line in text.splitlines():
        if parts := _DATED.fullmatch(line.strip()):
            try:
                starts, ends = (date.fromisoformat(day) if day else None for day in parts.groups()[1:])
            except ValueError:
                raise ValidationError(_("“%s” has a date that does not exist.") % shown(line)) from None
            if starts and ends and ends < starts:
                raise ValidationError(_("“%s” ends before it starts.") % shown(line))
            seeds += [Seed(url=url, starts_on=starts, ends_on=ends) for url in addresses_in(parts[1])]
    return seeds


def seeds_text(seeds: Iterable[Seed]) -> str:
    lines = []
    for seed in seeds:
        start = f" from {seed.starts_on}" if seed.starts_on else ""
        end = f" until {seed.ends_on}" if seed.ends_on else ""
        lines.append(seed.url + start + end)
    return "\n".join(lines)


def _address(text: str) -> str:
    if text[0] + text[-1] in ("<>", "()", '""', "''", "“”") and len(text) > 2:
        text = text[1:-1]
    if "/" not in text.removeprefix("http://").removeprefix("https://").rstrip(".,;").removesuffix("/"):
        text = text.rstrip(".,;") or text  # punctuation after a bare host; after a path it may belong
    url = clean_seed(text)
    # Without a scheme, "J.Smith" and "report.xlsx" are host names too, but under no top-level domain.
    if not text[:5].lower().startswith(("http:", "https")) and not _could_exist(host_of(url)):
        raise _no_address(text)
    return url


def _could_exist(host: str) -> bool:
    name = host if host.endswith("]") else host.rpartition(":")[0] or host
    return name.endswith(("]", *_RESERVED)) or name.replace(".", "").isdigit() or _is_suffix(*name.split(".")[-2:])


@lru_cache(1024)
def _is_suffix(*labels: str) -> bool:
    return bool(_suffixes().publicsuffix(".".join(labels)))


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False)


def _no_address(text: str) -> ValidationError:
    return ValidationError(_("“%s” is not a web address. Enter one such as https://example.org/.") % shown(text))
