"""The players that a capture has met, and which of them still wait for their films."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from crawler.embeds import addresses
from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Hop
from crawler.scope import Scope
from crawler.urls import domain_of, host_of, target_of

EXAMINED_BYTES = 1024 * 1024

_ELEMENT = re.compile(rb"<(video|audio)\b", re.IGNORECASE)
_FILM_WORD = re.compile(rb"video|player|\.(m3u8|mpd|mp4|webm)", re.IGNORECASE)
_FILM_TYPE = re.compile(rb"""<meta(?=[^<>]{0,200}og:type)[^<>]{0,200}content=["']?video""", re.IGNORECASE)
_FILM_PAGE = re.compile(r"/(watch|videos?|embed|player)[/?].")


class Player(NamedTuple):
    page: Candidate  # a frame, or a seed that is a film's own page
    is_on_platform: bool
    has_element: bool  # a video or audio element, which plays its file with no help

    @property
    def record(self) -> Candidate:
        """Return what stands for its film in the crawl log and the index."""
        return self.page.onward(addresses.description_url(self.page.url), Hop.EMBED)


class Players:
    """A part of the capture's state, which changes only by events that begin with "film"."""

    def __init__(self, scope: Scope) -> None:
        self.kept: set[str] = set()  # the films, by their identity
        self.are_sought = True
        self.failures = 0
        self.files: dict[str, tuple[str, int]] = {}  # the address and size of each file of a film, by its place
        self._scope = scope
        self._waiting: dict[str, Player] = {}  # by the address of the description
        self._known: set[str] = set()
        self._declared: set[str] = set()  # frames that their pages allow to play

    def __len__(self) -> int:
        return len(self._waiting)

    def __iter__(self) -> Iterator[Player]:
        return iter(self._waiting.values())

    def apply(self, event: Sequence[Any]) -> None:
        match event:
            case ["declared", urls]:
                self._declared.update(urls)
            case ["met", page, *signs]:
                player = Player(Candidate(*page), *signs)
                self._known.add(player.record.url)
                self._waiting[player.record.url] = player
            case ["file", place, url, size]:
                self.files[place] = (url, size)
            case ["kept", identity]:
                self.kept.add(identity)
            case ["failed"]:
                self.failures += 1
            case ["ended", url]:
                self._waiting.pop(url, None)

    def undeclared(self, urls: set[str]) -> list[str]:
        return sorted(urls - self._declared)

    def events_for(self, candidate: Candidate, exchange: Exchange, *, in_browser: bool) -> Iterator[tuple[Any, ...]]:
        """Yield what a response shows: that it is a player, or that a player gave its film by itself."""
        if "html" in exchange.mime:
            player = self._player(candidate, exchange)
            if player and player.record.url not in self._known:
                yield "met", *player
                outer = self._embedder(candidate)
                if outer and outer.page.is_seed:  # the film is that frame's, and not the page's
                    yield "ended", outer.record.url
        elif exchange.status == 200 and not exchange.truncated and (outer := self._embedder(candidate)):
            is_file = exchange.mime.startswith(("video/", "audio/"))
            is_manifest = exchange.mime.endswith(("mpegurl", "dash+xml"))
            is_named = outer.has_element and candidate.last_hop == Hop.EMBED
            if (in_browser and (is_file or is_manifest)) or (is_named and is_file and not is_manifest):
                yield "ended", outer.record.url

    def _embedder(self, candidate: Candidate) -> Player | None:
        """Return the waiting player that led to a file. One on a platform never plays in replay, whatever it gave."""
        player = self._waiting.get(addresses.description_url(candidate.via)) if self._waiting else None
        return player if player and not player.is_on_platform else None

    def _player(self, candidate: Candidate, exchange: Exchange) -> Player | None:
        is_frame = candidate.is_requisite and not self._scope.is_own_host(candidate.url)
        is_answer = exchange.status == 200 or (exchange.status > 400 and exchange.status not in (404, 410))
        if not (is_frame or candidate.is_seed) or not is_answer or addresses.BUTTON.search(candidate.url.lower()):
            return None
        if _is_on_platform(candidate):
            return Player(candidate, is_on_platform=True, has_element=False)
        content = exchange.content(EXAMINED_BYTES) if exchange.status == 200 else b""
        if not content or not (self._is_player(candidate, content) if is_frame else _is_film_page(candidate, content)):
            return None
        return Player(candidate, is_on_platform=False, has_element=bool(_ELEMENT.search(content)))

    def _is_player(self, frame: Candidate, content: bytes) -> bool:
        address = frame.url.lower()
        if addresses.PLAYER.search(address) or not self._declared.isdisjoint((frame.url, frame.via)):
            return True
        return bool(addresses.EMBED.search(address) and _FILM_WORD.search(content))


def _is_film_page(seed: Candidate, content: bytes) -> bool:
    """Return whether a page says that it is a film's, or has the address of one and names a film."""
    target = target_of(seed.url).lower()
    if target == "/" or (b"og:" not in content and b"VideoObject" not in content):
        return False
    names_film = b"og:video" in content or b"VideoObject" in content
    return bool(_FILM_TYPE.search(content) or (names_film and _FILM_PAGE.search(target)))


def _is_on_platform(page: Candidate) -> bool:
    """Return whether it is a platform's player or, for a seed, the page of one post there."""
    if target_of(page.url) == "/":
        return False
    from crawler.platforms import account_of, platform_key, platform_of  # most captures meet no frame

    if page.is_seed:
        platform = platform_of(page.url)
        account = account_of(page.url)
        return bool(platform and platform.trouble) and not (account and account.key == platform_key(page.url))
    address = page.url.lower()
    if not (addresses.PLAYER.search(address) or addresses.EMBED.search(address)):
        return False
    platform = platform_of(page.url) or platform_of(f"https://{domain_of(host_of(page.url))}/")
    return bool(platform and platform.trouble)
