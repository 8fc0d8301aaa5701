"""Answering one page's requests: by scope and robots.txt, through the fetcher, and into the record."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from crawler.actions import link_acts
from crawler.browser.base_visitor import MAX_BYTES, BaseBrowserVisitor
from crawler.browser.pacing import Pacing
from crawler.browser.proxy import REFUSED, Answer, Request
from crawler.browser.streams import Streams
from crawler.browser.traffic import Effects, Traffic, is_unsafe
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Hop
from crawler.http import robots
from crawler.http.cookies import Cookies
from crawler.http.sharing import Share
from crawler.statuses import Cancelled, FetchError
from crawler.urls import host_of, origin_of, resolve, target_of

MAX_REQUESTS = 1500  # of a page as it loads, or of one route or press
MAX_REQUESTS_IN_ALL = 20_000
MAX_REDIRECTS = 5  # behind a step
AT_ONCE = 12  # Chromium itself asks one host for six at a time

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
        self.refused: set[str] = set()  # the URLs of the GET requests that were not plainly reads
        self.page = page
        self.streams = Streams()
        self.has_met_limit = False
        self.has_loaded_pages = False  # which are no requisites, though their text may now be in this page
        self.may_load_afresh = True
        self._visitor, self._make_fetcher = visitor, make_fetcher
        self._document = document
        self._awaits_document = True
        self._is_afresh = False
        self._is_consenting = False
        self.keeper = visitor.keeper
        self._traffic = Traffic()
        self._traffic.is_guarded = bool(self.keeper)  # a member's page may write as it loads
        self._turn = threading.Lock()
        self._needs_turn = False
        self._total = 0
        self._refusals = 0
        self._closed, self._flowing = threading.Event(), threading.Event()
        self._flowing.set()
        self.pacing = Pacing(visitor.client, self._closed, visitor.halt)
        self._failure: BaseException | None = None
        self._count = 0
        self._fetchers: list[Fetcher] = []
        self._slots = threading.Semaphore(AT_ONCE)
        self._busy_hosts: set[str] = set()
        self._robots = robots.Robots(self._fetch_robots, visitor.is_excluded, visitor.robots_files)
        self._robots_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def answer(self, request: Request) -> Answer:
        self._flowing.wait()
        effects = self._traffic.effects
        try:
            answer = self._answer(request)
        except (FetchError, Cancelled):
            effects.failures += host_of(request.url) == host_of(self.page.url)
            return REFUSED
        except Exception as error:  # such as a full disk: the capture's own thread must hear of it
            self._fail(error)
            return REFUSED
        return answer._replace(headers=[*answer.headers, *_ADDED])

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make requests wait during the block, in which a link is clicked."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def begin_route(self, link: str) -> None:
        """Count the next requests as those of a link that the page has answered. This is a press too."""
        with self.lock:
            self._traffic.is_guarded = self._traffic.is_loading = True
            self._traffic.route = link
            self._needs_turn = False
            self._count = 0

    @contextmanager
    def pressing(self, *, is_consent: bool = False, loads: bool = False) -> Iterator[Effects]:
        """Count the block's requests as one press's. The first that goes to a site waits for the host's turn.

        From now on only reads leave, since a page may send what a press has caused at any later time.
        """
        with self.lock:
            effects = self._traffic.effects = Effects()
            self._traffic.is_guarded = self._needs_turn = True
            self._traffic.is_loading = is_consent or loads
            self._traffic.route = ""
            self._is_consenting = is_consent
            self._count = 0
        try:
            yield effects
        finally:
            self._is_consenting = False
            if effects.has_reached_site:
                self._visitor.pause_after(self.page)

    @contextmanager
    def repeating(self, *, reloads: bool = False, afresh: bool = False) -> Iterator[None]:
        """Answer from memory what the block asks for again. With `afresh`, ask the site for the page, this once."""
        self._awaits_document = reloads
        self._is_afresh = afresh
        self.may_load_afresh &= not afresh
        self._traffic.is_repeating = not afresh
        try:
            with self.pressing(is_consent=afresh, loads=reloads):
                yield
        finally:
            self._traffic.is_repeating = False

    def note_typed(self, text: str) -> None:
        with self.lock:
            self._traffic.typed.add(text)

    def await_turn(self) -> bool:
        """Wait until the latest press has had its turn at the host. Return whether it needed one."""
        with self._turn:
            return not self._needs_turn

    def limit(self) -> str:
        """Return the name of the limit that allows no more presses, if any."""
        if self._total >= MAX_REQUESTS_IN_ALL:
            return "requests"
        return "" if self._visitor.has_room() else "capture"

    def may_follow(self, link: str) -> bool:
        """Return whether to queue an address that a script tried to open, and log it if not."""
        url = resolve(link, link)
        if not url:
            return False
        with self._recording():
            request = Request("GET", url, {}, b"")
            is_read = self._traffic.may_leave(request) and not link_acts(url)
            if not is_read:
                self._refuse(request)
        return is_read

    def follow(self, link: str, *, has_new_cookies: bool) -> str:
        """Ask at once for the address that a step leads to, since it may lift a gate. Return where its redirects end.

        Return "" if one of them is no plain read. An address that is out of scope is returned unasked.
        """
        cookies_before = self._visitor.cookie_changes
        url = resolve(link, link)
        for _hop in range(MAX_REDIRECTS):
            if not url or not self.may_follow(url):
                return ""
            candidate = self.page.onward(url, Hop.LINK)
            with self._recording() as visitor:
                if url == self.page.url or not (visitor.may_visit(candidate) and visitor.has_room()):
                    return url
            try:
                with self.pressing(loads=True):
                    answer = self._fetch_allowed(candidate, Request("GET", url, {}, b""), is_page=True)
            except FetchError:
                return url
            if not 300 <= answer.status < 400:
                if has_new_cookies or self._visitor.cookie_changes != cookies_before:
                    with self._recording() as visitor:
                        visitor.visit_again(candidate)
                return url
            url = resolve(url, answer.header("location"))
        return ""

    def refuse_beacons(self, links: list[str]) -> None:
        for url in filter(None, (resolve(link, link) for link in links)):
            with self._recording():
                self._refuse(Request("POST", url, {}, b""))

    def close(self) -> None:
        """Close the connections, and raise any error that happened while recording."""
        with self.lock:
            self._closed.set()
            while self._fetchers:
                self._fetchers.pop().close()
        if self._failure:
            raise self._failure

    def _answer(self, request: Request) -> Answer:
        if request.is_navigation and self._awaits_document:
            self._awaits_document = False
            return self._load(request)
        candidate = self.page.onward(request.url, Hop.EMBED)
        if _is_unasked_for(request):
            return REFUSED
        with self._recording():
            if answer := self._answer_at_once(candidate, request):
                return answer
        with self._visitor.fetching(request.url):
            answer = self._visitor.cache.get(request) or self._fetch_allowed(candidate, request)
        with self.lock:
            self._traffic.note(request, answer)
            self.streams.note(request, answer)
            self.has_loaded_pages |= "html" in answer.mime and self._is_page(request, answer)
            if self._is_page(request, answer) or self._leads_to_write(request, answer):
                self.requisites.pop(request.url, None)
        return answer

    def _load(self, request: Request) -> Answer:
        if self._is_afresh:
            answer = self._fetch_allowed(self.page, request, is_page=True)
            if answer.status == 200:
                self._document = answer
        return self._document

    def _answer_at_once(self, candidate: Candidate, request: Request) -> Answer | None:
        """Return the answer to a request that goes no further."""
        traffic = self._traffic
        if self.streams.is_part(request):
            return REFUSED
        traffic.effects.has_asked = True
        if answer := traffic.recall(request):
            return answer
        self._count += 1
        self._total += not traffic.is_repeating
        if self._count > MAX_REQUESTS or self._total > MAX_REQUESTS_IN_ALL:
            if not self.has_met_limit:
                self._visitor.refuse(candidate, "too-many-requests")
            self.has_met_limit = True
            return REFUSED
        if "upgrade" in request.headers or request.headers.get("accept") == "text/event-stream":
            self._visitor.refuse(candidate, "live-connection")
            return REFUSED
        if not traffic.is_guarded and is_unsafe(request):
            self._visitor.refuse(candidate, "unsafe-method")
            return REFUSED
        # The site is not even asked whether a request may follow. That request is judged when it comes.
        if request.method == "OPTIONS" and (traffic.is_guarded or not traffic.may_leave(_announced_by(request))):
            return _permitting(request)
        if request.method != "OPTIONS" and not (self._is_route(request) or traffic.may_leave(request)):
            self._refuse(request)
            return _permitting(request) if self._is_consenting else REFUSED  # so that the wall goes all the same
        if self.keeper and self.keeper.rule_against(candidate):
            self._refuse(request)
            return REFUSED
        is_new_file = request.method == "GET" and request.url not in self.requisites
        if request.method == "GET":
            self.requisites[request.url] = None
        if "range" in request.headers:  # films and sound come in parts, and the archive wants them whole
            traffic.effects.files += is_new_file
            return REFUSED
        return None if self._visitor.may_fetch(candidate, request) else REFUSED

    def _is_route(self, request: Request) -> bool:
        """Return whether it asks for the link that was clicked, which has been judged as a link."""
        route = self._traffic.route
        return request.method == "GET" and route in (request.url, request.url.partition("?_")[0])

    def _is_page(self, request: Request, answer: Answer) -> bool:
        """Return whether a script has fetched a page of the site, which must still be visited as a page."""
        is_html = "html" in answer.mime and answer.status == 200
        return request.url == self._traffic.route or (is_html and not request.is_navigation)

    def _refuse(self, request: Request) -> None:
        self._traffic.effects.refusals += 1
        self._refusals += 1
        is_get = request.method == "GET"
        if is_get:
            self.refused.add(request.url)
        if self._refusals <= MAX_REQUESTS:
            self._visitor.refuse_write(self.page.onward(request.url, Hop.EMBED), is_get=is_get)

    def _leads_to_write(self, request: Request, answer: Answer) -> bool:
        location = 300 <= answer.status < 400 and resolve(request.url, answer.header("location"))
        return bool(location and not self._traffic.may_leave(Request("GET", location, {}, b"")))

    def _take_turn(self) -> None:
        with self._turn:
            self._traffic.effects.has_reached_site = True
            if self._needs_turn:
                self._visitor.take_turn(self.page)
                self._needs_turn = False

    def _fetch_allowed(self, candidate: Candidate, request: Request, *, is_page: bool = False) -> Answer:
        with self.lock:
            robots_lock = self._robots_locks[origin_of(request.url)]
        with robots_lock:
            file = self._visitor.known_robots(request.url) or self._robots.known(request.url)
            if not file:
                file = self._robots.read(candidate.onward(f"{origin_of(request.url)}/robots.txt", Hop.PREREQUISITE))
                self._visitor.obey_crawl_delay(request.url, file)
        refusal = file.refusal(request.url)
        with self._recording() as visitor:
            notes = visitor.notes_if_allowed(candidate, request, refusal)
            if notes is None or host_of(request.url) in self._busy_hosts:
                return REFUSED
            headers = {name.title(): v for name, v in request.headers.items() if not _NOT_PASSED_ON.fullmatch(name)}
            if cookie := visitor.cookie_for(request):
                headers["Cookie"] = cookie
        self._take_turn()
        try:
            exchange = self._fetch_for(request, headers)
        except FetchError as error:
            if request.method != "GET":
                with self._recording() as visitor:
                    visitor.refuse(candidate, error.rule, error.status)
            raise
        with exchange.body:
            answer = Answer(exchange.status, exchange.headers, exchange.body.read())
            if self.keeper and self.keeper.doubts(exchange):
                return REFUSED  # the frontier asks again, once it is sure to be signed in
            with self._recording() as visitor:
                if exchange.status in (429, 503):
                    self._busy_hosts.add(host_of(request.url))
                self._traffic.effects.failures += exchange.status in _BUSY
                if request.method == "GET" and (exchange.truncated or exchange.status in _BUSY):
                    return REFUSED  # the frontier tries again later
                is_page |= self._is_page(request, answer)
                is_settled = request.method == "GET" and not is_page and not self._leads_to_write(request, answer)
                # A cookie that a press earns, such as a language, must not change the capture's other pages.
                with_cookies = self._traffic.is_loading
                visitor.keep(candidate, exchange, notes, is_settled=is_settled, with_cookies=with_cookies)
                visitor.cache.keep(request, answer)
        return answer

    def _fetch_for(self, request: Request, headers: dict[str, str]) -> Exchange:
        share = self._share(request, headers)
        if request.method != "GET" or request.body:
            return self._fetch(request.url, share, method=request.method, headers=headers, body=request.body)

        def send(method: str, conditions: Mapping[str, str]) -> Exchange:
            own_share = share if method == "GET" else None
            sent = headers if own_share and conditions and own_share.is_wanted_whole() else {**headers, **conditions}
            return self._fetch(request.url, own_share, method=method, headers=sent)

        return self._visitor.revalidator.fetch(request.url, headers, min(MAX_BYTES, self._visitor.room()), send)

    def _share(self, request: Request, headers: dict[str, str]) -> Share | None:
        sharing = self._visitor.sharing
        if not sharing or request.method != "GET" or request.body or self._is_route(request):
            return None
        return sharing.file(request.url, headers, min(MAX_BYTES, self._visitor.room()))

    def _fetch_robots(self, candidate: Candidate) -> Exchange:
        sharing = self._visitor.sharing
        share = sharing.robots(candidate.url, for_requisite=True) if sharing else None
        exchange = self._fetch(candidate.url, share)
        with self._recording() as visitor:
            visitor.keep(candidate, exchange, [], is_settled=False)
        return exchange

    def _fetch(self, url: str, share: Share | None, **request: Any) -> Exchange:
        is_paced = self.pacing.applies_to(url)
        if is_paced and share and (found := share.find()):
            return found
        with self.pacing.turn(url) if is_paced else nullcontext():
            return share.find_or_fetch(lambda: self._send(url, **request)) if share else self._send(url, **request)

    def _send(self, url: str, **request: Any) -> Exchange:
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


def _announced_by(preflight: Request) -> Request:
    return Request(preflight.headers.get("access-control-request-method", "POST"), preflight.url, {}, b"")


def _permitting(request: Request) -> Answer:
    """Return an empty success, which the page that asked may read whatever its origin."""
    headers = [
        ("Content-Type", "application/json"),
        ("Cache-Control", "no-store"),
        ("Access-Control-Allow-Origin", request.headers.get("origin", "*")),
        ("Access-Control-Allow-Credentials", "true"),
        ("Access-Control-Allow-Methods", request.headers.get("access-control-request-method", "")),
        ("Access-Control-Allow-Headers", request.headers.get("access-control-request-headers", "")),
        ("Access-Control-Max-Age", "0"),
    ]
    return Answer(200, headers, b"{}")
