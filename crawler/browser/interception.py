"""Answering one page's requests: by scope and robots.txt, through the fetcher, and into the record."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from crawler.browser.base_visitor import MAX_BYTES, BaseBrowserVisitor
from crawler.browser.proxy import REFUSED, Answer, Request
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Hop
from crawler.http import robots
from crawler.http.cookies import Cookies
from crawler.statuses import Cancelled, FetchError
from crawler.urls import host_of, origin_of, target_of

MAX_REQUESTS = 1500  # of a page, or of one of its routes
AT_ONCE = 12  # Chromium itself asks one host for six at a time

_READING = ("GET", "HEAD", "POST", "OPTIONS")
_BUSY = (408, 429, 500, 502, 503, 504)
# The archive wants whole answers, in a coding that it chooses, and gives its own name.
_NOT_PASSED_ON = re.compile(r"accept-encoding|if-.*|user-agent|sec-ch-.*|cookie")
# For the browser alone: it submits no form, and asks again for what an earlier page had.
_ADDED = [("Content-Security-Policy", "form-action 'none'"), ("Cache-Control", "no-cache")]


class Supply:
    """Answers one page's requests in the proxy's threads, which use the visitor under `lock` and until `close`."""

    def __init__(
        self,
        visitor: BaseBrowserVisitor,
        page: Candidate,
        document: Answer,
        make_fetcher: Callable[[threading.Event], Fetcher],
    ) -> None:
        self.lock = visitor.lock
        self.requisites: dict[str, None] = {}  # every file that was asked for; the frontier gets those not yet had
        self.route = ""  # the link that was last clicked
        self._visitor, self._page, self._make_fetcher = visitor, page, make_fetcher
        self._document: Answer | None = document
        self._closed, self._flowing = threading.Event(), threading.Event()
        self._flowing.set()
        self._failure: BaseException | None = None
        self._count = 0
        self._fetchers: list[Fetcher] = []
        self._slots = threading.Semaphore(AT_ONCE)
        self._busy_hosts: set[str] = set()
        self._robots = robots.Robots(self._fetch_robots, visitor.is_excluded, visitor.robots_files)
        self._robots_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def answer(self, request: Request) -> Answer:
        self._flowing.wait()
        try:
            answer = self._answer(request)
        except (FetchError, Cancelled):
            return REFUSED
        except Exception as error:  # such as a full disk: the capture's own thread must hear of it
            self._fail(error)
            return REFUSED
        return answer._replace(headers=[*answer.headers, *_ADDED])

    @contextmanager
    def held(self, route: str) -> Iterator[None]:
        """Make requests wait during the block, and then count them as those of a new page."""
        self._flowing.clear()
        try:
            self.route, self._count = route, 0
            yield
        finally:
            self._flowing.set()

    def close(self) -> None:
        """Close the connections, and raise any error that happened while recording."""
        with self.lock:
            self._closed.set()
            while self._fetchers:
                self._fetchers.pop().close()
        if self._failure:
            raise self._failure

    def _answer(self, request: Request) -> Answer:
        document = self._document
        if request.is_navigation and document:
            self._document = None
            return document
        candidate = self._page.onward(request.url, Hop.EMBED)
        if _is_unasked_for(request):
            return REFUSED
        with self._recording() as visitor:
            self._count += 1
            if rule := _rule_against(request, self._count):
                if self._count <= MAX_REQUESTS + 1:
                    visitor.refuse(candidate, rule)
                return REFUSED
            if request.method == "GET":
                self.requisites[request.url] = None
            # Films and sound come in parts, and the archive wants them whole.
            if not visitor.may_fetch(candidate, request) or "range" in request.headers:
                return REFUSED
        with self._visitor.fetching(request.url):
            answer = self._visitor.cache.get(request) or self._fetch_allowed(candidate, request)
        if request.url == self.route or _is_fetched_page(request, answer):
            with self.lock:
                self.requisites.pop(request.url, None)
        return answer

    def _fetch_allowed(self, candidate: Candidate, request: Request) -> Answer:
        with self.lock:
            robots_lock = self._robots_locks[origin_of(request.url)]
        with robots_lock:
            file = self._visitor.known_robots(request.url) or self._robots.known(request.url)
            file = file or self._robots.read(candidate.onward(f"{origin_of(request.url)}/robots.txt", Hop.PREREQUISITE))
        refusal = file.refusal(request.url)
        with self._recording() as visitor:
            notes = visitor.notes_if_allowed(candidate, request, refusal)
            if notes is None or host_of(request.url) in self._busy_hosts:
                return REFUSED
            headers = {name.title(): v for name, v in request.headers.items() if not _NOT_PASSED_ON.fullmatch(name)}
            if cookie := visitor.cookie_for(request):
                headers["Cookie"] = cookie
        try:
            exchange = self._fetch(request.url, method=request.method, headers=headers, body=request.body)
        except FetchError as error:
            if request.method != "GET":
                with self._recording() as visitor:
                    visitor.refuse(candidate, error.rule, error.status)
            raise
        with exchange.body:
            answer = Answer(exchange.status, exchange.headers, exchange.body.read())
            with self._recording() as visitor:
                if exchange.status in (429, 503):
                    self._busy_hosts.add(host_of(request.url))
                if request.method == "GET" and (exchange.truncated or exchange.status in _BUSY):
                    return REFUSED  # the frontier tries again later
                is_page = request.url == self.route or _is_fetched_page(request, answer)
                visitor.keep(candidate, exchange, notes, is_settled=request.method == "GET" and not is_page)
                visitor.cache.keep(request, answer)
        return answer

    def _fetch_robots(self, candidate: Candidate) -> Exchange:
        exchange = self._fetch(candidate.url)
        with self._recording() as visitor:
            visitor.keep(candidate, exchange, [], is_settled=False)
        return exchange

    def _fetch(self, url: str, **request: Any) -> Exchange:
        with self._slots:
            with self._recording():
                fetcher = self._fetchers.pop() if self._fetchers else self._make_fetcher(self._closed)
            fetcher.cookies = Cookies()  # the capture has one jar, which the visitor keeps
            try:
                return fetcher.fetch(url, max_bytes=min(MAX_BYTES, self._visitor.room()), **request)
            finally:
                with self.lock:
                    if self._closed.is_set():
                        fetcher.close()
                    else:
                        self._fetchers.append(fetcher)

    @contextmanager
    def _recording(self) -> Iterator[BaseBrowserVisitor]:
        with self.lock:
            if self._closed.is_set() or self._visitor.halt.is_set():
                raise Cancelled
            try:
                yield self._visitor
            except Exception as error:  # a record may be half written, so nothing more may follow it
                self._fail(error)
                raise

    def _fail(self, error: BaseException) -> None:
        with self.lock:
            if not self._closed.is_set():
                self._failure = error
            self._closed.set()


def _is_unasked_for(request: Request) -> bool:
    """Recognise Chromium's own guesses and its reports to the site. An icon that a page names is fetched as a link."""
    headers = request.headers
    is_report = headers.get("content-type", "").startswith(("application/csp-report", "application/reports"))
    return is_report or "sec-purpose" in headers or target_of(request.url) == "/favicon.ico"


def _rule_against(request: Request, count: int) -> str:
    if count > MAX_REQUESTS:
        return "too-many-requests"
    if "upgrade" in request.headers or request.headers.get("accept") == "text/event-stream":
        return "live-connection"
    is_form = request.is_navigation and request.method != "GET"
    return "unsafe-method" if is_form or request.method not in _READING else ""


def _is_fetched_page(request: Request, answer: Answer) -> bool:
    """Return whether a script has fetched a page of the site, which must still be visited as a page."""
    is_html = any(name.lower() == "content-type" and "html" in value for name, value in answer.headers)
    return is_html and answer.status == 200 and not request.is_navigation
