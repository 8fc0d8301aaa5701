"""The requests that are made for one film: under the capture's rules, and into its files."""

import hashlib
import re
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from crawler.capture.recorder import Recorder
from crawler.capture.state import State
from crawler.capture.visits import Visitor
from crawler.embeds.extraction import MAX_ANSWER_BYTES, LeftOut
from crawler.embeds.waiting import Player
from crawler.fetcher import Exchange, digest_label
from crawler.frontier import Candidate, Hop
from crawler.http.client import Client, HostTaken, TryLater
from crawler.links import redirect_of
from crawler.scope import MAX_REDIRECTS
from crawler.settings import Settings
from crawler.statuses import Cancelled, FetchError, Status
from crawler.urls import resolve

_OUR_OWN = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding", "user-agent")
_RANGE = re.compile(r"bytes (\d{1,18})-\d+/(\d{1,18})")


@dataclass(eq=False, repr=False)
class Downloads:
    _settings: Settings
    _state: State
    _recorder: Recorder
    _client: Client
    _visitor: Visitor
    _cancel: threading.Event
    _folder: Path
    _player: Player

    def __post_init__(self) -> None:
        self._deadline = time.monotonic() + self._settings.max_seconds - self._state.progress.seconds

    def send(self, url: str, method: str, headers: dict[str, str], body: bytes) -> Exchange:
        """Make one of yt-dlp's own requests. Its answer is not archived. Raises FetchError."""
        return self._fetch(url, headers, MAX_ANSWER_BYTES, method=method, body=body)

    def get(self, url: str, headers: Mapping[str, str], max_bytes: int, method: str = "GET") -> Exchange:
        """Fetch a file through its redirects. Raises LeftOut unless it came whole."""
        is_file = method == "GET" and "Range" not in headers  # nothing else may come from the shared cache
        for _ in range(MAX_REDIRECTS):
            try:
                exchange = self._fetch(url, headers, max_bytes, method=method, is_file=is_file)
            except FetchError as error:
                raise LeftOut(error.rule) from None
            is_whole = exchange.status == 200 or (exchange.status == 206 and "Range" in headers)
            if is_whole and not exchange.truncated:
                return exchange
            exchange.body.close()
            if is_whole and exchange.truncated == "length":
                raise LeftOut("film-over-size")
            url = redirect_of(exchange) or ""
            if not url:
                break
            headers = {name: value for name, value in headers.items() if name not in ("Cookie", "Authorization")}
        raise LeftOut("film-refused")

    def size_of(self, url: str, headers: Mapping[str, str]) -> int:
        """Return a file's size, or 0 if its host does not tell."""
        try:
            exchange = self.get(url, headers, 1, "HEAD")
        except LeftOut:
            return 0
        exchange.body.close()
        length = exchange.header("content-length")
        return int(length) if length.isdecimal() and len(length) < 19 else 0

    def get_in_ranges(self, url: str, headers: Mapping[str, str], max_bytes: int, step: int) -> Exchange:
        """Fetch a file from a host that holds back longer answers, and return it as one response."""
        with ExitStack() as on_failure:
            joined = on_failure.enter_context(TemporaryFile(dir=self._folder))
            digest = hashlib.sha1(usedforsecurity=False)
            size = 1
            while (start := joined.tell()) < size:
                piece = self.get(url, {**headers, "Range": f"bytes={start}-{start + step - 1}"}, max_bytes)
                if piece.status == 200:
                    return piece
                with piece.body:
                    stated = _RANGE.fullmatch(piece.header("content-range").strip())
                    if not stated or int(stated[1]) != start or not piece.size:
                        raise LeftOut("film-refused")
                    size = int(stated[2])
                    if size > max_bytes:
                        raise LeftOut("film-over-size")
                    while block := piece.body.read(1 << 20):
                        digest.update(block)
                        joined.write(block)
                url = piece.url
            on_failure.pop_all()
        size = joined.tell()
        joined.seek(0)
        fields = [("Content-Type", piece.mime or "video/mp4"), ("Content-Length", str(size))]
        fields.append(("X-Archive-Joined-From", "ranges"))
        head = "".join(["HTTP/1.1 200 OK\r\n", *(f"{name}: {value}\r\n" for name, value in fields), "\r\n"]).encode()
        whole: dict[str, Any] = {"body": joined, "size": size, "digest": digest_label(digest)}
        return replace(piece, head=head, status=200, reason="OK", headers=fields, **whole)

    def archive(self, exchange: Exchange) -> None:
        self._recorder.fetched(self._player.page.onward(exchange.url, Hop.EMBED), exchange, [], ["film"])
        self._state.progress.urls += 1
        self._state.progress.latest = exchange.url

    def _fetch(
        self,
        address: str,
        headers: Mapping[str, str],
        max_bytes: int,
        *,
        method: str,
        body: bytes = b"",
        is_file: bool = False,
    ) -> Exchange:
        url = resolve(address, "")
        if not url:
            raise FetchError(Status.UNUSABLE_URL, "It is not a web address.")
        request: dict[str, Any] = {"method": method, "body": body, "headers": self._headers(headers)}
        while True:
            try:
                self._check(self._player.page.onward(url, Hop.EMBED), method)
                seconds = min(self._settings.max_fetch_seconds, self._deadline - time.monotonic())
                request |= {"max_bytes": min(max_bytes, self._visitor.room()), "max_seconds": seconds}
                with self._visitor.unlocked():
                    exchange = self._client.fetch(url, is_requisite=is_file, **request)
            except HostTaken:  # while robots.txt was being read
                continue
            except TryLater as later:
                with self._visitor.unlocked():
                    if self._cancel.wait(later.seconds):
                        raise Cancelled from None
            else:
                self._state.progress.bytes += exchange.size
                return exchange

    def _check(self, candidate: Candidate, method: str) -> None:
        """Raise FetchError if the capture's rules or limits forbid a request."""
        settings, scope = self._settings, self._state.scope
        is_own = scope.is_own_host(candidate.url)
        keeper = self._visitor.keeper
        if rule := scope.exclusion(candidate.url):
            raise FetchError(Status.EXCLUDED, "", rule)
        if not is_own and not settings.outside_requisites and not scope.inclusion(candidate.url):
            raise FetchError(Status.OUT_OF_SCOPE, "", f"outside-{settings.scope}")
        # Platforms are asked for a film's details with a POST. Signed in, that might change something.
        is_members = keeper and keeper.session.is_own(candidate.url)
        if method not in ("GET", "HEAD") and (method != "POST" or is_members):
            raise FetchError(Status.BLOCKED, "", "not-a-read")
        if keeper and (rule := keeper.rule_against(candidate)):
            raise FetchError(Status.BLOCKED, "", rule)
        if time.monotonic() >= self._deadline:
            raise FetchError(Status.OVER_TIME, "", "max_seconds")
        if settings.max_bytes is not None and self._state.progress.bytes >= settings.max_bytes:
            raise FetchError(Status.OVER_QUOTA, "", "max_bytes")
        # A platform's robots.txt has had its say on the player's address, and forbids all that lies behind that.
        if is_own and not (self._player.page.is_seed and self._player.is_on_platform):
            self._visitor.check_robots(candidate)

    def _headers(self, wanted: Mapping[str, str]) -> dict[str, str]:
        """Return yt-dlp's headers. Where it speaks as one of a platform's own apps, the archive is named too."""
        headers = {name: str(value) for name, value in wanted.items() if name.lower() not in _OUR_OWN}
        agent = self._settings.user_agent
        if wanted.get("User-Agent", agent) != agent:
            headers["User-Agent"] = f"{wanted['User-Agent']} {agent}"
        return headers | ({"Accept-Encoding": "identity"} if "Range" in headers else {})
