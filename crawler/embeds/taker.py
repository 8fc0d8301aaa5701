"""Taking the films of the players that wait, a file at a time, so that the capture can stop between any two."""

import json
import logging
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crawler.capture.recorder import Recorder
from crawler.capture.state import State
from crawler.capture.visits import Visitor, referer_of
from crawler.embeds import addresses, extraction, formats
from crawler.embeds.downloads import Downloads
from crawler.embeds.extraction import MAX_ANSWER_BYTES, LeftOut
from crawler.embeds.formats import Format
from crawler.embeds.waiting import Player
from crawler.frontier import Hop, Tier
from crawler.http.client import Client
from crawler.index import read_index
from crawler.links.films import BUDGET_SHARE
from crawler.settings import Settings
from crawler.shortages import raise_if_shortage
from crawler.statuses import Cancelled, Status
from crawler.urls import resolve

MAX_FAILURES = 200  # players that yt-dlp is asked about in vain, in one capture
MAX_RENDITIONS = 3  # that are begun, of one film
MAX_POSTERS = 6  # that are tried: platforms list some that do not exist
MAX_WAIT = 120  # seconds, where a platform holds a film back for its advertisement
SMALL_BYTES = 8 * 1024 * 1024  # a poster or subtitles

_OF_THE_FILM = ("id", "title", "description", "uploader", "upload_date", "duration", "webpage_url", "extractor")
_OF_A_FORMAT = ("format_id", "ext", "protocol", "vcodec", "acodec", "width", "height", "name", "data")
_OF_ONE_RENDITION = ("film-refused", "film-unplayable", "film-not-found", "film-over-size")

logger = logging.getLogger(__name__)


@dataclass(eq=False, repr=False)
class Taker:
    settings: Settings
    state: State
    recorder: Recorder
    client: Client
    visitor: Visitor
    cancel: threading.Event
    folder: Path

    def __post_init__(self) -> None:
        self._steps: Iterator[None] | None = None

    def step(self) -> None:
        """Go on with the first waiting player, or begin with it. The caller commits what is written."""
        self._steps = self._steps or self._take(next(iter(self.state.players)))
        try:
            next(self._steps)
        except (StopIteration, Cancelled):
            self._steps = None

    def _take(self, player: Player) -> Iterator[None]:
        try:
            yield from _Film(self, player).take()
        except (Cancelled, OSError):
            raise
        except LeftOut as reason:
            logger.info("The film of %s was left out: %s", player.page.url, reason)
            self.recorder.missed(player.record, Status.BLOCKED, reason.rule)
            self.state.record("film", "failed")
        except Exception as error:  # a platform can make yt-dlp say anything
            raise_if_shortage(error)
            logger.exception("The film of %s could not be captured.", player.page.url)
            self.recorder.missed(player.record, Status.FAULT, "fault")
        self.state.record("film", "ended", player.record.url)


class _Film:
    def __init__(self, taker: Taker, player: Player) -> None:
        self._taker = taker
        self._player = player
        self._settings = taker.settings
        self._state = taker.state
        parts = (taker.settings, taker.state, taker.recorder, taker.client, taker.visitor, taker.cancel, taker.folder)
        self._downloads = Downloads(*parts, player)
        self._identity = ""
        self._room = 0  # bytes that the rendition may still take
        self._held: dict[str, int] | None = None  # the sizes of the files that the crawl itself got

    def take(self) -> Iterator[None]:
        details = self._ask()
        is_generic = details.get("extractor_key") in ("Generic", "HTML5MediaEmbed")  # their ids are file names
        self._identity = self._player.record.url if is_generic else f"{details.get('extractor')} {details.get('id')}"
        description = {name: details[name] for name in _OF_THE_FILM if details.get(name)}
        description["formats"] = yield from self._take_rendition(details)
        description["thumbnail"] = self._take_poster(details)
        description["subtitles"] = {}
        for language, offered in formats.subtitles(details):
            self._room = SMALL_BYTES
            with suppress(LeftOut):
                parts = self._parts_of(offered)
                description["subtitles"][language] = [(yield from self._take_format(offered, parts, language))]
        description["is_own_page"] = self._player.page.is_seed
        content = json.dumps(description).encode()
        is_signed_in = bool(self._taker.visitor.keeper)
        self._taker.recorder.described(self._player.record, addresses.MIME, content, is_signed_in=is_signed_in)
        self._state.progress.urls += 1
        self._state.record("film", "kept", self._identity)

    def _ask(self) -> dict[str, Any]:
        players = self._state.players
        if len(players.kept) >= self._settings.max_films:
            raise LeftOut("film-over-number")
        if not extraction.is_installed():
            raise LeftOut("no-yt-dlp")
        if players.failures >= MAX_FAILURES:
            raise LeftOut("film-given-up")
        page = self._player.page
        headers = {"User-Agent": self._settings.user_agent} | referer_of(page)
        details = extraction.extract(page.url, headers, self._downloads.send, self._taker.cancel)
        if details.get("is_live"):
            raise LeftOut("film-live")
        return details

    def _take_rendition(self, details: dict[str, Any]) -> Generator[None, None, list[Format]]:
        """Take the best rendition that fits and can be had."""
        reason = LeftOut("film-unplayable")
        begun = 0
        for tracks in formats.renditions(details, self._was_visited):
            self._room = self._film_room()
            if begun == MAX_RENDITIONS:
                break
            if sum(formats.stated_size(each, details.get("duration")) for each in tracks) > self._room:
                reason = LeftOut("film-over-size")
                continue
            files_before = len(self._state.players.files)
            try:
                self._await(tracks)
                listed = [self._parts_of(each) for each in tracks]
                self._check_room(tracks, listed)
                begun += 1
                taken = []
                for each, parts in zip(tracks, listed, strict=True):
                    taken.append((yield from self._take_format(each, parts, "")))
                return taken
            except LeftOut as error:
                reason = error
                has_spent = error.rule == "film-over-size" and len(self._state.players.files) > files_before
                if has_spent or error.rule not in _OF_ONE_RENDITION:
                    break
        raise reason

    def _film_room(self) -> int:
        room = min(self._settings.max_film_bytes, self._settings.max_file_bytes)
        if self._settings.max_bytes is None:
            return room
        begun = sum(size for place, (_url, size) in self._state.players.files.items() if self._is_mine(place))
        return min(room, begun + int(self._share() * (self._settings.max_bytes - self._state.progress.bytes)))

    def _share(self) -> float:
        """Return how much of the capture's remaining limits a film may take."""
        return BUDGET_SHARE if self._state.frontier else 1

    def _is_mine(self, place: str) -> bool:
        return place.startswith(f"{self._identity} ")

    def _check_room(self, tracks: list[Format], listed: list[list[dict[str, Any]]]) -> None:
        size = 0.0
        for each, parts in zip(tracks, listed, strict=True):
            stated = formats.stated_size(each, sum(part["duration"] or 0 for part in parts))
            is_known = stated or parts or each.get("downloader_options")  # the first range tells the size
            size += stated if is_known else self._downloads.size_of(each["url"], _headers_of(each))
        if size > self._room:
            raise LeftOut("film-over-size")
        count = sum(len({part["url"] for part in parts}) or 1 for parts in listed)
        count -= sum(map(self._is_mine, self._state.players.files))
        if count >= self._share() * (self._settings.max_urls - self._state.progress.urls):
            raise LeftOut("max_urls")

    def _await(self, tracks: list[Format]) -> None:
        seconds = max(each.get("available_at") or 0 for each in tracks) - time.time()
        if seconds > 0 and self._taker.cancel.wait(min(seconds, MAX_WAIT)):
            raise Cancelled

    def _parts_of(self, each: Format) -> list[dict[str, Any]]:
        """Return a format's parts, or none if it is one file."""
        if not formats.is_in_parts(each):
            return []
        if each.get("fragments"):
            return formats.dash_parts(each)
        playlist = self._downloads.get(each["url"], _headers_of(each), MAX_ANSWER_BYTES)
        with playlist.body:
            return formats.hls_parts(playlist.content(MAX_ANSWER_BYTES).decode(errors="replace"), playlist.url)

    def _take_format(self, each: Format, parts: list[dict[str, Any]], language: str) -> Generator[None, None, Format]:
        """Archive a format's files, and return its description with the addresses under which they are kept."""
        kept = {name: each[name] for name in _OF_A_FORMAT if each.get(name)}
        if "data" in kept:
            return kept
        urls = dict.fromkeys(part[name] for part in parts for name in ("key", "url") if name in part)
        archived = {}
        for number, url in enumerate(urls or [each["url"]]):
            archived[url] = self._take_file(url, each, f"{language or each.get('format_id')} {number}")
            yield
        if not parts:
            return kept | {"url": archived[each["url"]]}
        moved = [part | {name: archived[part[name]] for name in ("key", "url") if name in part} for part in parts]
        return kept | {"url": each["url"], "fragments": moved}

    def _take_file(self, url: str, of: Format, name: str) -> str:
        """Archive a file unless the capture has it, and return its address.

        A platform signs its addresses anew each time it is asked, so a file is known by its place in the film.
        """
        place = f"{self._identity} {name}"
        files = self._state.players.files
        if place not in files:
            url = resolve(url, "") or url
            size = self._held_size(url)
            if size is None:
                url, size = self._download(url, of)
            self._state.record("film", "file", place, url, size)
        url, size = files[place]
        self._room -= size
        return url

    def _download(self, url: str, of: Format) -> tuple[str, int]:
        if self._room <= 0:
            raise LeftOut("film-over-size")
        if self._state.progress.urls + 1 >= self._settings.max_urls:  # the description is still to come
            raise LeftOut("max_urls")
        step = (of.get("downloader_options") or {}).get("http_chunk_size")
        if step:
            exchange = self._downloads.get_in_ranges(url, _headers_of(of), self._room, step)
        else:
            exchange = self._downloads.get(url, _headers_of(of), self._room)
        with exchange.body:
            if not exchange.size or ("html" in exchange.mime and exchange.content(200).lstrip().startswith(b"<")):
                raise LeftOut("film-refused")
            self._downloads.archive(exchange)
        return exchange.url, exchange.size

    def _take_poster(self, details: dict[str, Any]) -> str:
        listed = [details.get("thumbnail"), *(each.get("url") for each in reversed(details.get("thumbnails") or []))]
        for url in list(dict.fromkeys(filter(None, listed)))[:MAX_POSTERS]:
            self._room = SMALL_BYTES
            with suppress(LeftOut):
                return self._take_file(url, {}, "poster")
        return ""

    def _was_visited(self, url: str) -> bool:
        return self._state.frontier.tier(url) == Tier.DONE

    def _held_size(self, url: str) -> int | None:
        """Return the size of a file that the crawl got whole by itself."""
        if not self._was_visited(url):
            return None
        if self._held is None:
            entries = (each for each in read_index(self._taker.folder) if each.status == 200 and not each.truncated)
            files = (each for each in entries if "html" not in each.mime and not each.hops.endswith(Hop.PREREQUISITE))
            self._held = {each.url: each.size for each in files}
        return self._held.get(url)


def _headers_of(each: Format) -> dict[str, str]:
    return each.get("http_headers") or {}
