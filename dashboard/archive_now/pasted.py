"""Finding the addresses in text as people paste it: a list, a message or a paragraph."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from acquisition.links.site_matching import unwrapped
from collection.seedlists.cells import addresses_in, is_file_with_spaces, looks_like_address, says_nothing
from collection.sites.seed_keys import clean_seed, seed_key
from core.text import printable
from crawler.urls import route_of, without_route

MAX_ADDRESSES = 100  # each takes a twentieth of a second, while other writers wait
MAX_CHARACTERS = 200_000

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_BETWEEN_WORDS = re.compile(r"[\s<>\"“”„«»，、。]+|\]\(")
_SCHEME = re.compile(r"[a-z]{1,20}://", re.IGNORECASE)
_SEPARATOR = re.compile(r"([,;|])")
_HOST = re.compile(r"[\w.-]{1,253}(:\d{1,5})?(?=/|$)")
_SPELT_AS_HOST = re.compile(r"www\..*|[^/]*(\.[a-z]+|:\d+)|[^/]*/.*|[^a-z]*[A-Z]{2}", re.DOTALL)  # unlike "done.It"
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_USER = re.compile(r"(^|//)[^/@:]*:[^/]*@")
_TRACKING = re.compile(r"(utm_\w+|fbclid|gclid|igshid|mc_[ce]id)=")


class Pasted(NamedTuple):
    urls: list[str]
    problems: list[str]  # each names the text that is no address


def read_addresses(text: str) -> Pasted:
    """Return each address once, in order. Words around them are passed over.

    Raises ValidationError if there is no address, or there are too many.
    """
    if len(text) > MAX_CHARACTERS:
        raise ValidationError(_("Paste at most %s characters at a time.") % f"{MAX_CHARACTERS:,}")
    urls: dict[str, str] = {}
    problems: dict[str, None] = {}
    for line in _INVISIBLE.sub("", text).splitlines():
        for word in _candidates(printable(line).strip()):
            try:
                url = _address(word)
                urls.setdefault(seed_key(url), url)
            except ValidationError as error:
                problems[error.messages[0]] = None
            if len(urls) + len(problems) > MAX_ADDRESSES:
                message = _("Paste at most %d addresses at a time. For more, upload a list to a collection.")
                raise ValidationError(message % MAX_ADDRESSES)
    if not urls:
        none = _("There is no web address in this. Enter one such as https://example.org/.")
        raise ValidationError(list(problems)[:5] or none)
    return Pasted(list(urls.values()), list(problems))


def _candidates(line: str) -> Iterator[str]:
    """Yield what is meant as an address: a word that looks like one, and any word that has a line to itself."""
    if is_file_with_spaces(line):
        yield line
        return
    words = [piece for word in _BETWEEN_WORDS.split(line) for piece in map(_bare, _split(word)) if piece]
    is_alone = len(words) == 1 and not says_nothing(words[0]) and not line.endswith((",", ":", "!", "."))
    for word in words:
        if is_alone or _SCHEME.match(word) or word.lower().startswith("www.") or _is_bare_address(word):
            yield word


def _split(word: str) -> list[str]:
    """Split at each comma that another address follows. Many addresses have commas of their own."""
    first, *rest = _SEPARATOR.split(word)
    pieces = [[first]]
    for separator, after in zip(rest[::2], rest[1::2], strict=True):
        is_in_query = "?" in pieces[-1][0] and not after.startswith("www.")
        if _SCHEME.match(after) or (not is_in_query and _is_bare_address(_bare(after))):
            pieces.append([after])
        else:
            pieces[-1] += [separator, after]
    return ["".join(parts) for parts in pieces]


def _bare(word: str) -> str:
    """Return the word without a label before its scheme, or the punctuation of the sentence around it."""
    scheme = re.search("https?://", word, re.IGNORECASE)
    if scheme and "/" not in word[: scheme.start()]:
        word = word[scheme.start() :]
    word = word.lstrip("([{'‘*•`")
    for _mark in range(10):
        last = word[-1:]
        is_unopened = last in _CLOSERS and word.count(last) > word.count(_CLOSERS[last])
        if not (is_unopened or (last and last in ".,;:!?'’*`…|")):
            break
        word = word[:-1]
    return word


def _is_bare_address(word: str) -> bool:
    host = _HOST.match(word)
    return bool(host and _SPELT_AS_HOST.fullmatch(word) and looks_like_address(host[0]))


def _address(word: str) -> str:
    word = _USER.sub(r"\1…@", word)  # a password must not be repeated in the message
    url = clean_seed(word)
    if not _SCHEME.match(word):
        addresses_in(word.partition("/")[0])  # refuses "report.pdf" and the like
    return _without_tracking(clean_seed(unwrapped(url)))


def _without_tracking(url: str) -> str:
    page, _mark, query = without_route(url).partition("?")
    kept = "&".join(part for part in query.split("&") if not _TRACKING.match(part))
    return url if kept == query else page + (kept and f"?{kept}") + route_of(url)
