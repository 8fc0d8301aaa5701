"""One URL's visit: its host's robots.txt, the fetch, the records, and what it leads to."""

import logging
import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from crawler.asks import Ask
from crawler.capture.admission import Admission
from crawler.capture.cpu_turns import computing
from crawler.capture.recall import Recall
from crawler.capture.recorder import Recorder
from crawler.capture.revalidation import Revalidator
from crawler.capture.seeds import Answer
from crawler.capture.state import State
from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Hop
from crawler.http import robots
from crawler.http.client import Client, HostTaken, TryLater
from crawler.http.cookies import Cookies
from crawler.http.sharing import SharedExchange
from crawler.links import Found, Link, Memory, read_links, redirect_of
from crawler.links.films import Films
from crawler.settings import Settings
from crawler.shortages import raise_if_shortage
from crawler.statuses import Cancelled, FetchError, Status, fault
from crawler.traps.novelty import is_file_on_disk
from crawler.urls import host_of, origin_of
from crawler.warc.unchanged import Unchanged

BRIEF_BYTES = 1024 * 1024

logger = logging.getLogger(__name__)


@dataclass(eq=False, repr=False)
class Visitor:
    _settings: Settings
    _state: State
    _admission: Admission
    _recorder: Recorder
    _cookies: Cookies
    _client: Client
    revalidator: Revalidator
    _cancel: threading.Event

    def __post_init__(self) -> None:
        self._robots = robots.Robots(self._fetch_robots, self._state.scope.exclusion)
        self.keeper = self._admission.keeper
        self.recall = Recall((), ())
        self._passed_over: set[str] = set()  # cleared already; a second look would use up a rare probe
        self._has_misplaced_trust = False
        progress = self._state.progress
        self._memory = Memory(Films(self._settings.max_file_bytes, self._settings.max_bytes, lambda: progress.bytes))

    def visit(self, candidate: Candidate) -> None:
        """Deal with a URL for good, or give it back to the frontier. A fault costs this URL alone."""
        try:
            if self._is_cleared(candidate):
                self._visit(candidate)
        except (Cancelled, OSError):
            raise
        except Exception as error:
            raise_if_shortage(error)
            logger.exception("%s could not be captured.", candidate.url)
            self._missed(candidate, fault(error), [])

    def _is_cleared(self, candidate: Candidate) -> bool:
        was_cleared = candidate.url in self._passed_over
        self._passed_over.discard(candidate.url)
        return (was_cleared and not self._state.scope.exclusion(candidate.url)) or self._admission.clears(candidate)

    def _visit(self, candidate: Candidate) -> None:
        frontier = self._state.frontier
        try:
            file = self._robots.known(candidate.url)
            if not file:
                self._read_robots(candidate)
                frontier.put_back(candidate)
                return
            refusal = file.refusal(candidate.url)
            if refusal and self._obeys(refusal, candidate):
                self._missed(candidate, refusal, [])
            else:
                notes = ["robots-ignored"] if refusal and refusal.status == Status.ROBOTS else []
                self._fetch_and_handle(candidate, notes)
        except TryLater as later:
            frontier.postpone(candidate, later.seconds, whole_host=not self._robots.known(candidate.url))
        except HostTaken:
            frontier.pass_over(candidate)
            self._passed_over.add(candidate.url)

    def visit_asked(self, ask: Ask) -> int:
        """Make a page's request now, and return the answer's status. Raises FetchError, TryLater or HostTaken."""
        candidate = self._admission.candidate_for(ask)
        self._state.frontier.patience = math.inf
        try:
            self._admission.check_asked(candidate, ask)
            return self._visit_asked(candidate, ask)
        except (Cancelled, OSError, TryLater, HostTaken):
            raise
        except FetchError as error:
            failure = error
        except Exception as error:
            raise_if_shortage(error)
            logger.exception("%s could not be captured.", candidate.url)
            failure = fault(error)
        self._recorder.missed(candidate, failure.status, failure.rule, ["repair"])
        raise failure

    def _visit_asked(self, candidate: Candidate, ask: Ask) -> int:
        file = self._robots.known(ask.url) or self._read_robots(candidate)
        refusal = file.refusal(ask.url)
        if refusal and self._obeys(refusal, candidate):
            raise refusal
        notes = ["repair", "robots-ignored"] if refusal and refusal.status == Status.ROBOTS else ["repair"]
        headers = {name.title(): value for name, value in ask.headers.items()} | referer_of(candidate)
        request: dict[str, Any] = {"headers": headers, "max_bytes": self.room(), "max_seconds": self._seconds_left()}
        cookies_before = self._cookies.changes
        if ask.method == "GET":
            exchange = self._fetch(ask.url, is_requisite=candidate.is_requisite, **request)
        else:
            exchange = self._fetch(ask.url, method=ask.method, body=ask.body, **request)
        try:
            if ask.method == "GET":
                self._handle_response(candidate, exchange, notes, cookies_before)
            else:  # its address may still be visited as a page
                self._write_without_links(candidate, exchange, [*notes, f"method:{ask.method}"])
                self._follow(candidate, self._read_links(candidate, exchange, text=False))
                self._commit()
        finally:
            exchange.body.close()
        return exchange.status

    def is_busy(self) -> bool:
        """Return whether work goes on beside the visits. Only a visitor with a browser has any."""
        return False

    def needs_the_room(self) -> bool:
        """Return whether the visits should wait, since a limit is near and that other work comes first."""
        return False

    def wait(self, seconds: float) -> None:
        self._cancel.wait(seconds)

    def wake(self) -> None:
        """End a `wait`, from another thread. The plain one ends by itself at a stop."""

    def close(self) -> None:
        """End that other work, and release what it used."""

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """Let that other work go on during the block."""
        yield

    def _fetch(self, url: str, *, is_guess: bool = False, **request: Any) -> Exchange:
        if self.keeper and not request.get("is_robots"):
            return self.keeper.checked(lambda: self._client.fetch(url, **request), self._cancel, is_guess=is_guess)
        if "method" in request:
            return self._client.fetch(url, **request)

        def send(method: str, conditions: Mapping[str, str]) -> Exchange:
            return self._client.fetch(url, method=method, conditions=conditions, **request)

        return self.revalidator.fetch(url, request.get("headers", {}), request["max_bytes"], send)

    def check_robots(self, candidate: Candidate) -> None:
        """Raise FetchError if robots.txt stops a request that did not come from the frontier. May raise TryLater."""
        if not self._robots.known(candidate.url):
            self._state.frontier.patience = math.inf
            self._read_robots(candidate)
        file = self._robots.known(candidate.url)
        refusal = file and file.refusal(candidate.url)
        if refusal and self._obeys(refusal, candidate):
            raise refusal

    def _patience(self) -> float:
        """Return for how long the URL that was last taken may wait for its host."""
        return self._state.frontier.patience

    def _obeys(self, refusal: FetchError, candidate: Candidate) -> bool:
        mode = self._settings.robots
        obeys = mode == "obey" or (mode == "ignore-requisites" and not candidate.is_requisite)
        return obeys or refusal.status in (Status.DNS_FAILED, Status.BLOCKED)

    def _read_robots(self, candidate: Candidate) -> robots.RobotsFile:
        source = candidate.onward(f"{origin_of(candidate.url)}/robots.txt", Hop.PREREQUISITE)
        file = self._robots.read(source)
        if source.url not in self._settings.seeds and source.url != candidate.url:
            self._state.record("done", source.url)
        # A sitemap leads straight to every page, which would undo a depth that was set to keep the capture small.
        wanted = self._settings.max_hops >= Settings.max_hops and self._settings.scope not in ("file", "page")
        if wanted and (candidate.is_seed or self._state.scope.holds(candidate.url)):
            found = Found(source.url)
            for url in file.sitemaps(source.url):
                found.keep(Link(url, Hop.SITEMAP))
            self._admission.consider(source, found)
        if self._settings.robots != "ignore":
            self._client.obey_crawl_delay(host_of(source.url), file.crawl_delay)
        return file

    def _fetch_robots(self, candidate: Candidate) -> Exchange:
        try:
            exchange = self._fetch(
                candidate.url,
                is_robots=True,
                is_requisite=is_for_requisite(candidate),
                # Giving up halfway through its redirects would repeat the first of them.
                patience=self._patience() if candidate.hops.endswith(Hop.PREREQUISITE) else math.inf,
                max_bytes=2 * robots.MAX_BYTES,
                max_seconds=60,
            )
        except FetchError as error:
            self._recorder.missed(candidate, error.status, error.rule, self._tries())
            raise
        with computing():
            self._write_without_links(candidate, exchange, self._tries())
            self._commit()
        return exchange

    def _fetch_and_handle(self, candidate: Candidate, notes: list[str]) -> None:
        cookies_before = self._cookies.changes
        try:
            exchange = self._fetch(
                candidate.url,
                is_requisite=candidate.is_requisite,
                is_guess=candidate.last_hop in (Hop.SPECULATIVE, Hop.INFERRED),
                patience=self._patience(),
                max_bytes=self.room(),
                max_seconds=self._seconds_left(),
                headers=referer_of(candidate),
            )
        except FetchError as error:
            self._missed(candidate, error, self._tries())
            return
        try:
            self._handle_response(candidate, exchange, [*self._tries(), *notes], cookies_before)
        finally:
            exchange.body.close()

    def _seconds_left(self) -> float:
        return min(self._settings.max_fetch_seconds, self._settings.max_seconds - self._state.progress.seconds + 1)

    def room(self) -> int:
        """Return how many bytes the next file may take."""
        budget, limit = self._settings.max_bytes, self._settings.max_file_bytes
        return limit if budget is None else min(limit, max(budget - self._state.progress.bytes, 1))

    def _handle_response(self, candidate: Candidate, exchange: Exchange, notes: list[str], cookies_before: int) -> None:
        with computing(brief=exchange.size < BRIEF_BYTES and exchange.mime != "application/pdf"):
            self._read_and_store(candidate, exchange, notes, cookies_before)
            self._commit()

    def _read_and_store(self, candidate: Candidate, exchange: Exchange, notes: list[str], cookies_before: int) -> None:
        self._recorder.expect(exchange)
        found = self._read_for_learning(candidate, exchange)
        self._store(candidate, exchange, found, notes, cookies_before)
        with self._logging_faults(candidate):
            self._admission.learn(candidate, exchange, found)
        self._follow(candidate, found)

    def _read_for_learning(self, candidate: Candidate, exchange: Exchange) -> Found:
        """Read the links, and the text too if the learner of traps or the ranker needs it."""
        self.recall.observe(exchange)
        found = self._read_links(candidate, exchange, text=not is_file_on_disk(exchange))
        if not found.wants_text and "html" in exchange.mime and self._admission.needs_text(candidate, found):
            found = self._read_links(candidate, exchange, text=True)
        return found

    def _store(
        self, candidate: Candidate, exchange: Exchange, found: Found, notes: list[str], cookies_before: int
    ) -> None:
        links = list(found.links.values())
        location = next((link.url for link in links if link.hop == Hop.REDIRECT), "")
        notes += sorted(found.robots | found.notes) + (["links-unread"] if found.partial else [])
        if found.has_script and self._settings.engine == "plain":
            notes.append("has-script")
        moved = candidate.is_seed and bool(location) and self._state.scope.follow_seed(candidate.url, location)
        self._write_records(candidate, exchange, links, [*notes, "scope-passed-on"] if moved else notes)
        self._state.record("done", candidate.url)
        self._state.progress.errors += exchange.status >= 400
        if candidate.is_seed:
            self._seed_answered(candidate, exchange, location, moved=moved)
        if location:
            self._admission.redirected(candidate, location, cookies_before, self._cookies.changes)

    def _follow(self, candidate: Candidate, found: Found) -> None:
        follow = "nofollow" not in found.robots or self._settings.robots == "ignore"
        if found.players and (players := self._state.players.undeclared(found.players)):
            self._state.record("film", "declared", players)
        with self._logging_faults(candidate):
            self._admission.consider(candidate, found, follow=follow)

    @contextmanager
    def _logging_faults(self, candidate: Candidate) -> Iterator[None]:
        """Log a fault in a step that follows the archiving of a page, and go on."""
        try:
            yield
        except (Cancelled, OSError):
            raise
        except Exception as error:
            raise_if_shortage(error)
            logger.exception("The links of %s could not all be followed.", candidate.url)

    def _fetch_anew(self, candidate: Candidate) -> None:
        self._state.record("revived", candidate)

    def _withdraw_trust(self) -> None:
        """Note the hosts that were caught out, and queue again the files that this capture took on their word."""
        self._state.record("unreliable", sorted(self.revalidator.unreliable))
        for candidate, validators in list(self._state.on_trust.values()):
            if not self.revalidator.trusts(candidate.url, validators):
                self._fetch_anew(candidate)

    def _commit(self) -> None:
        if self._has_misplaced_trust or len(self.revalidator.unreliable) > len(self._state.unreliable):
            self._has_misplaced_trust = False
            self._withdraw_trust()
        self._recorder.commit(self._state.take_events())

    def _read_links(self, candidate: Candidate, exchange: Exchange, *, text: bool) -> Found:
        page = candidate.via if candidate.hops.endswith((Hop.EMBED, Hop.SPECULATIVE)) else ""
        is_sitemap = candidate.last_hop == Hop.SITEMAP
        try:
            return read_links(
                exchange,
                page=page,
                text=text,
                sitemap=is_sitemap,
                memory=self._memory,
                check_cancelled=self._check_cancelled,
            )
        except Cancelled:
            raise
        except Exception as error:  # even an OSError, which parsers raise: a full disk shows when the file is archived
            raise_if_shortage(error)
            logger.exception("The links of %s could not be read.", candidate.url)
            return Found(exchange.url, partial=True)

    def _write_without_links(self, candidate: Candidate, exchange: Exchange, notes: list[str]) -> None:
        location = redirect_of(exchange)
        self._write_records(candidate, exchange, [Link(location, Hop.REDIRECT)] if location else [], notes)

    def _write_records(self, candidate: Candidate, exchange: Exchange, links: list[Link], notes: list[str]) -> None:
        flaw = [f"certificate:{exchange.certificate.flaw}"] if exchange.certificate.flaw else []
        shared = ["shared"] if isinstance(exchange, SharedExchange) else []
        caught = ["validator-wrong"] if exchange.url in self.revalidator.giveaways else []
        self._recorder.fetched(candidate, exchange, links, [*notes, *flaw, *shared, *caught])
        if isinstance(exchange, Unchanged):
            self._state.record("trusted", candidate, exchange.held.validators)
            # The capture's other thread may have caught the host out meanwhile.
            self._has_misplaced_trust |= not self.revalidator.trusts(exchange.url, exchange.held.validators)
        progress = self._state.progress
        progress.urls += 1
        progress.bytes += exchange.size
        progress.latest = candidate.url
        self._look_for_player(candidate, exchange, notes)

    def _look_for_player(self, candidate: Candidate, exchange: Exchange, notes: list[str]) -> None:
        if not self._state.players.are_sought:
            return
        for event in self._state.players.events_for(candidate, exchange, in_browser="in-browser" in notes):
            self._state.record("film", *event)

    def _seed_answered(self, candidate: Candidate, exchange: Exchange, location: str, *, moved: bool) -> None:
        note = f"It redirects to {location}, so the capture included that address too." if moved else ""
        if moved:
            self._state.record("moved", candidate.url, location)
        elif exchange.truncated:
            note = "Only its beginning could be captured."
        self._state.record("answer", candidate.url, Answer.of(exchange, location, note))

    def _missed(self, candidate: Candidate, error: FetchError, notes: list[str]) -> None:
        self._recorder.missed(candidate, error.status, error.rule, notes)
        self._state.progress.errors += error.status != Status.ROBOTS
        self._state.record("done", candidate.url)
        if candidate.is_seed:
            self._state.record("answer", candidate.url, Answer(int(error.status), str(error)))

    def _tries(self) -> list[str]:
        return [f"{self._client.tries}t"] if self._client.tries > 1 else []

    def _check_cancelled(self) -> None:
        if self._cancel.is_set():
            raise Cancelled


def is_for_requisite(robots_file: Candidate) -> bool:
    """Return whether a robots.txt is read for the sake of a requisite."""
    return robots_file._replace(hops=robots_file.hops.rpartition(Hop.PREREQUISITE)[0]).is_requisite


def referer_of(candidate: Candidate) -> dict[str, str]:
    """Return the Referer header as a browser sends it: many sites serve their images only to their own pages."""
    is_downgrade = candidate.via.startswith("https:") and candidate.url.startswith("http:")
    if not candidate.via or candidate.is_seed or is_downgrade:
        return {}
    origin = origin_of(candidate.via)
    return {"Referer": candidate.via[:2000] if origin == origin_of(candidate.url) else f"{origin}/"}
