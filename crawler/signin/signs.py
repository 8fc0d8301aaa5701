"""What a response says of whether its reader is signed in."""

import re
from typing import NamedTuple

from crawler.content.html import parse_html
from crawler.fetcher import Exchange
from crawler.links import redirect_of
from crawler.signin.forms import has_sign_out, links_in, read_screen
from crawler.signin.links import is_sign_in
from crawler.urls import resolve

EXAMINED_BYTES = 2 * 1024 * 1024
FORWARDING_BYTES = 3000  # a page this short may do nothing but send its reader on

_FORWARD = re.compile(rb"""(?:location(?:\.href)?\s*=|location\.\w+\(|;\s*url=)\s*["']?([^"'\s>]+)""", re.IGNORECASE)
_REFUSALS = (401, 403, 419, 440)


class Signs(NamedTuple):
    answer: str  # ok, moved, to-sign-in, unauthorised, forbidden, missing or busy
    is_page: bool = False
    has_form: bool = False
    has_sign_in: bool = False
    has_sign_out: bool = False
    names_user: bool = False

    @property
    def asks_to_sign_in(self) -> bool:
        return self.answer in ("to-sign-in", "unauthorised") or (self.has_form and not self.has_sign_out)

    @property
    def is_wall(self) -> bool:
        return self.asks_to_sign_in or self.answer == "forbidden"


class Probe(NamedTuple):
    """A page that looks one way to a member and another to a stranger, and so tells whether we are signed in."""

    url: str
    member: Signs
    stranger: Signs

    @property
    def tells(self) -> bool:
        member, stranger = self.member, self.stranger
        if member.answer != "ok" or member.is_wall or stranger.answer == "busy":
            return False
        is_closed = stranger.answer != "ok" or stranger.is_wall or stranger.has_sign_in > member.has_sign_in
        return is_closed or member.has_sign_out > stranger.has_sign_out or member.names_user > stranger.names_user

    def shows_member(self, now: Signs) -> bool:
        """Judge a new answer of the probe's own page. A busy server says nothing."""
        if now.answer == "busy":
            return True
        if now.answer != "ok" or now.is_wall:
            return False
        if self.stranger.answer != "ok" or self.stranger.is_wall:
            return not self.doubts(now)
        return now != self.stranger and not self.doubts(now)

    def doubts(self, other: Signs) -> bool:
        """Return whether an answer for any address may be one that only a stranger gets."""
        member, stranger = self.member, self.stranger
        if member.has_sign_out > stranger.has_sign_out and other.is_page:
            return not other.has_sign_out
        if other.answer != "ok":
            return other.answer != "busy"
        if other.is_wall or other.has_sign_in > member.has_sign_in:
            return True
        return other.is_page and member.names_user > stranger.names_user and not other.names_user


def signs_of(exchange: Exchange, sign_in_pages: list[str], username: str) -> Signs:
    answer = _answer(exchange, sign_in_pages)
    if "html" not in exchange.mime or answer in ("moved", "to-sign-in", "busy"):
        return Signs(answer)
    url = exchange.url
    content = exchange.content(EXAMINED_BYTES)
    exchange.body.seek(0)
    forward = len(content) < FORWARDING_BYTES and _FORWARD.search(content)
    if forward and _leads_to_sign_in(url, forward[1].decode(errors="replace"), sign_in_pages):
        return Signs("to-sign-in")
    tree = parse_html(exchange.header("content-type"), content)
    links = links_in(tree)
    has_form = bool(tree.css_first("input[type=password i]") and read_screen(url, 200, tree).password_form)
    return Signs(
        answer,
        is_page=True,
        has_form=has_form,
        has_sign_in=any(_leads_to_sign_in(url, reference, sign_in_pages) for reference, _label in links),
        has_sign_out=has_sign_out(url, links),
        names_user=len(username) > 2 and username.lower().encode(errors="replace") in content.lower(),
    )


def _answer(exchange: Exchange, sign_in_pages: list[str]) -> str:
    status = exchange.status
    if location := redirect_of(exchange):
        return "to-sign-in" if is_sign_in(location, sign_in_pages) else "moved"
    if status in _REFUSALS:
        return "forbidden" if status == 403 else "unauthorised"
    if status >= 500 or status in (408, 429):
        return "busy"
    return "ok" if status < 400 else "missing"


def _leads_to_sign_in(page: str, reference: str, sign_in_pages: list[str]) -> bool:
    url = reference.partition("#")[0] and resolve(page, reference)
    return bool(url and is_sign_in(url, sign_in_pages))
