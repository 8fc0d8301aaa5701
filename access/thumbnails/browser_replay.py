"""Replaying a capture in a browser of our own, to see what a reader would.

The browser's requests come straight to the replay views in this process. So no web server is needed, and there is
nothing else that the browser could reach.
"""

import logging
import re
import time
from base64 import b64decode
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple
from urllib.parse import unquote

from django.core.handlers.wsgi import WSGIRequest
from django.http import Http404
from django.urls import get_urlconf, resolve, set_urlconf

from access.policy.viewers import OWN_VIEWER, Viewer
from access.replay.links import replay_path
from access.replay.request import wanted_by
from acquisition.models import Capture, Resource
from crawler.browser.base_visitor import MAX_BYTES
from crawler.browser.interception import MAX_REQUESTS
from crawler.browser.pool import Guest, Pool, Visit
from crawler.browser.process import BrowserError
from crawler.browser.proxy import REFUSED, Answer, Request
from crawler.browser.rendering import own_views, read_views
from crawler.content.bodies import first_bytes
from crawler.settings import Settings
from crawler.urls import origin_of, target_of

ORIGIN = "http://localhost"  # a name for the browser alone, under which it allows a service worker
NICENESS = 10  # a tenth of a busy machine; with less, pages would run out of time
PAGE_SECONDS = 90  # more than at capture, since this browser gets only the time that others leave

_URLCONF = "access.replay.urls"
_ORIGINAL = re.compile(r'<([^>]*)>; rel="original"')

log = logging.getLogger(__name__)


class Failure(NamedTuple):
    url: str
    method: str
    status: int  # that the site itself gave; 0 if the capture has no answer


@dataclass
class Replayed:
    picture: bytes = b""  # JPEG
    text: str = ""
    used: set[str] = field(default_factory=set)  # the URLs of the resources that it was given
    failures: dict[Failure, None] = field(default_factory=dict)


class _Replayer:
    """Replays one capture's pages. The database is used only by the thread that calls `show`."""

    visit: Visit

    def __init__(self, capture: Capture) -> None:
        self.guest = Guest(capture.crawl_settings.get("user_agent", Settings.user_agent), service_workers=True)
        self._capture = capture
        self._viewer = Viewer(staff_of=frozenset([capture.site.collection_id]))
        self._asked: SimpleQueue[tuple[Request, Future[Answer]]] = SimpleQueue()
        self._page = Replayed()
        self._count = 0

    def show(self, page: Resource) -> Replayed:
        """Replay a page. Raises BrowserError, after which this replayer is of no more use."""
        self._page = Replayed()
        self._count = 0
        with ThreadPoolExecutor(1) as thread:
            looking = thread.submit(self._look, ORIGIN + replay_path(page.at, page.url, alone=self._capture.pk))
            while not looking.done():
                with suppress(Empty):
                    request, answer = self._asked.get(timeout=0.05)
                    try:
                        answer.set_result(self._serve(request))
                    except BaseException:
                        answer.set_result(REFUSED)
                        self.guest.cancel.set()
                        raise
        self._page.text, self._page.picture = looking.result()
        return self._page

    def answer(self, request: Request) -> Answer:
        """Pass a request from one of the proxy's threads to `show`, and wait for the answer."""
        answer: Future[Answer] = Future()
        self._asked.put((request, answer))
        with suppress(TimeoutError):  # the page has been left
            return answer.result(PAGE_SECONDS)
        return REFUSED

    def _look(self, url: str) -> tuple[str, bytes]:
        deadline = time.monotonic() + PAGE_SECONDS
        self.visit.do("load_framed", url, "iframe", seconds=PAGE_SECONDS)
        self.visit.do("explore", PAGE_SECONDS / 3, seconds=deadline - time.monotonic())
        views = read_views(self.visit, deadline - time.monotonic())
        picture = self.visit.do("picture", seconds=deadline - time.monotonic())
        return "\n".join(view.text for view in own_views(views, _origin_in(views[0].url))), b64decode(picture)

    def _serve(self, request: Request) -> Answer:
        self._count += 1
        if origin_of(request.url) != ORIGIN or self._count > 2 * MAX_REQUESTS:
            return REFUSED
        asked = _as_django(request, self._viewer)
        usual = get_urlconf()
        set_urlconf(_URLCONF)
        try:
            match = resolve(asked.path_info, _URLCONF)
            response = match.func(asked, *match.args, **match.kwargs)
            if match.url_name == "replay_raw":
                self._note(request, wanted_by(asked, match.kwargs["digits"]).url, response)
        except Http404:
            return Answer(404)
        finally:
            set_urlconf(usual)
        if "range" in request.headers:  # as at capture, films do not play
            return REFUSED
        body = first_bytes(iter(response), MAX_BYTES)
        if file := getattr(response, "file_to_stream", None):  # closing the response would close the database too
            file.close()
        return Answer(response.status_code, list(response.items()), body)

    def _note(self, request: Request, url: str, response: Any) -> None:
        status = int(response.get("X-Redirect-Status", response.status_code))
        is_archived = response.has_header("Memento-Datetime")
        if is_archived:
            original = _ORIGINAL.match(response.get("Link", ""))  # a very long URL has no Link
            self._page.used.add(original[1] if original else url)
        if status >= 400:
            self._page.failures[Failure(url, request.method, status if is_archived else 0)] = None


def replays(capture: Capture, pages: list[Resource]) -> Iterator[tuple[Resource, Replayed | None]]:
    """Yield each page of a capture, replayed alone, or with None if the browser did not survive it.

    Raises BrowserError if no browser can be started.
    """
    left = pages[::-1]
    while left:
        replayer = _Replayer(capture)
        page = None
        try:
            with pool().visit(replayer.guest, replayer.answer) as replayer.visit:
                while left:
                    page = left.pop()
                    yield page, replayer.show(page)
        except BrowserError as error:
            if not page:
                raise
            log.warning("%s could not be replayed. %s", page.url, error)
            yield page, None


@cache
def pool() -> Pool:
    return Pool(1, NICENESS)


def _origin_in(replay_url: str) -> str:
    """Return what the replay addresses of the same archived origin begin with."""
    found = re.match(r".*?/web/[^/]*/https?://[^/]*", replay_url)
    return found[0] if found else replay_url


def _as_django(request: Request, viewer: Viewer) -> WSGIRequest:
    target = target_of(request.url)
    path, _, query = target.partition("?")
    return WSGIRequest(
        {"HTTP_" + name.upper().replace("-", "_"): value for name, value in request.headers.items()}
        | {
            "REQUEST_METHOD": request.method,
            "RAW_URI": target,
            "PATH_INFO": unquote(path, "latin-1"),
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "CONTENT_LENGTH": str(len(request.body)),
            "wsgi.input": BytesIO(request.body),
            "wsgi.url_scheme": "http",
            OWN_VIEWER: viewer,
        }
    )
