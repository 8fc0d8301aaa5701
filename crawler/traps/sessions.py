"""Session ids: parts of a URL that change while the page stays the same."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from crawler.traps.novelty import Yield
from crawler.urls import host_of

PROOFS = 6

_KNOWN = r"(?:phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)=[^/?&;]*+|\([SF]\(\w++\)\)"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_TOKEN = re.compile(
    rf"(?<=[/?&;])(?:(?P<known>{_KNOWN})|(?P<name>[\w.-]++=)?(?P<value>{_UUID}|(?=[a-z]*+\d)[a-z\d]{{8,}}+))(?=[/?&;]|$)",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Evidence:
    repeats: int = 0  # times that a page came again under another token
    differences: int = 0  # times that the token made it another page
    pages: set[int] = field(default_factory=set)

    @property
    def convinces(self) -> bool:
        # An item's id has one script to itself; a session id is on every page.
        return len(self.pages) > 1 and self.repeats >= PROOFS + 10 * self.differences


class Sessions:
    """Each page is taken under the first session id that it is met with."""

    def __init__(self) -> None:
        self._evidence: dict[tuple[str, str], _Evidence] = {}
        self._owners: dict[int, int] = {}  # from a URL less its token to the whole URL, both hashed

    def repeats_a_page(self, url: str) -> str:
        """Return a pattern for such URLs if this one repeats a page under another session id, or else nothing."""
        bare, pattern = url, ""
        for place, token in reversed(list(_tokens(url))):
            if token["known"] or (place in self._evidence and self._evidence[place].convinces):
                bare = bare[: token.start()] + bare[token.end() :]
                pattern = _pattern(token)
        return pattern if pattern and self._owners.setdefault(hash(bare), hash(url)) != hash(url) else ""

    def observe(self, url: str, brought: Yield) -> None:
        for place, token in _tokens(url):
            bare = hash(url[: token.start()] + url[token.end() :])
            if token["known"] or self._owners.setdefault(bare, hash(url)) == hash(url):
                continue
            evidence = self._evidence.setdefault(place, _Evidence())
            if brought == Yield.NOTHING or (brought == Yield.LITTLE and len(token["value"]) >= 16):
                evidence.repeats += 1
                evidence.pages.add(bare)
            else:
                evidence.differences += 1


def _tokens(url: str) -> Iterator[tuple[tuple[str, str], re.Match[str]]]:
    for token in _TOKEN.finditer(url, url.index("/", 8)):
        yield (host_of(url), token["name"] or url[: token.start()]), token


def _pattern(token: re.Match[str]) -> str:
    if token[0].startswith("("):
        return r"/\([SF]\(\w+\)\)/"
    if "=" in token[0]:
        return f"[/?&;]{re.escape(token[0].partition('=')[0])}="
    return f"^{re.escape(token.string[: token.start()])}[0-9A-Za-z-]{{{len(token[0])}}}"
