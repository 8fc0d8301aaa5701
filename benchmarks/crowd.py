"""Twenty readers and five reviewers, who use an archive while benchmarks/election_day.py fills it.

Readers follow the pages' own links through a published collection of 100 sites. Reviewers take what the crawl brings
to the queue, and until then that collection's captures. Each waits a second or two between pages.
"""

import itertools
import random
import statistics
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urljoin

import requests
from selectolax.lexbor import LexborHTMLParser

from benchmarks.setups import inside
from tests.support.archive import Archive
from tests.testweb import election_day
from tests.testweb.casebook import prose
from tests.testweb.wire import Server

READERS, REVIEWERS, SITES = 20, 5, 100
PAUSE, TIMEOUT = (1, 2), 30  # seconds
PUBLISHED, PASSWORD = "earlier", "a reviewer's fictional password"


def add_reviewers() -> None:
    """Runs inside the archive."""
    from django.contrib.auth.models import User

    from catalog.fulltext.indexer import index_all
    from collection.accounts.people import add_roles
    from collection.models import Collection, Role
    from qa.models import Check
    from qa.review.queue import add_to_queue

    index_all()
    add_to_queue(Check.objects.all())
    for number in range(REVIEWERS):
        user = User.objects.create_user(f"reviewer{number}", password=PASSWORD)
        for collection in Collection.objects.all():
            add_roles(user, collection, [Role.Name.REVIEWER])


class _StoppedError(Exception):
    """The crawl is over, or a page failed: the person starts afresh, if at all."""


class Crowd:
    def __init__(self, archive: Archive, crawled: str) -> None:
        self.archive, self.crawled, self.is_over = archive, crawled, threading.Event()
        self.times: dict[str, list[float]] = defaultdict(list)
        self.errors: list[tuple[str, str]] = []
        hosts = [f"127.2.0.{n + 1}" for n in range(SITES)]
        with Server(hosts, 0, election_day.handler) as server:
            election_day.write_seeds(seeds := archive.folder / "earlier.csv", hosts, server.port)
            archive.run("create_collection", PUBLISHED, "--template", "election")
            archive.run("import_seeds", seeds, "--collection", PUBLISHED, "--approve")
            archive.run("capture", "--collection", PUBLISHED, "--delay", "0")
        self.origins = [f"http://{host}:{server.port}" for host in hosts]
        archive.run("publish", "--collection", PUBLISHED)
        inside(archive, "crowd", "add_reviewers()")

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """With the whole of `gleanery serve`, whose workers `capture` then uses."""
        self.archive.serve()
        people = [Person(self, number) for number in range(REVIEWERS + READERS)]
        for person in people[:REVIEWERS]:
            person.sign_in()
        jobs = [person.review for person in people[:REVIEWERS]] + [person.read for person in people[REVIEWERS:]]
        threads = [threading.Thread(target=self._repeat, args=[job]) for job in jobs]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self.is_over.set()
            for thread in threads:
                thread.join()

    def _repeat(self, job: Callable[[], None]) -> None:
        while not self.is_over.is_set():
            try:
                with suppress(_StoppedError):
                    job()
            except Exception as error:  # a page lacked what it should hold
                self.errors.append((job.__name__, repr(error)))

    def report(self) -> bool:
        """Print the figures, and say whether nobody met an error."""
        failed = Counter(kind for kind, _problem in self.errors)
        rows = self.times | {"All": list(itertools.chain(*self.times.values()))}
        print("\n| Request | Count | Errors | Median | 95th percentile | Slowest |\n|---|---|---|---|---|---|")
        for kind, times in rows.items():
            figures = statistics.median(times), sorted(times)[int(0.95 * len(times))], max(times)
            errors = len(self.errors) if kind == "All" else failed[kind]
            print(f"| {kind} | {len(times):,} | {errors} | {' | '.join(f'{each:,.0f} ms' for each in figures)} |")
        for (kind, problem), count in Counter(self.errors).most_common(10):
            print(f"{count} × {kind}: {problem}")
        print(f"\nTracebacks in the server's log: {(tracebacks := self.archive.log.count('Traceback'))}\n", flush=True)
        return not self.errors and not tracebacks


class Person:
    def __init__(self, crowd: Crowd, number: int) -> None:
        self._crowd, self._number, self._chance = crowd, number, random.Random(number)
        self._session, self._address = requests.Session(), crowd.archive.url
        self._session.trust_env = False

    def read(self) -> None:
        page = self._open("Drill", f"/collections/{PUBLISHED}/?type=candidate")
        page = self._open("Drill", self._link(page, ".facets a[href^='?']"))
        self._open("Record", self._link(page, "main a[href*='/records/']"))
        origin, replay = self._chance.choice(self._crowd.origins), self._crowd.archive.replay_url
        self._open("Replay: frame", f"{replay}/web/{origin}/")
        at = self._address.removeprefix(replay).split("/")[2]
        for path in ("/", "/site.css", *election_day.IMAGES):  # as the service worker asks
            self._open("Replay: file", f"{replay}/web/{at}id_/{origin}{path}", pause=False)
        word = self._chance.choice([word for word in prose(self._chance.randrange(100)).split() if word.isalpha()])
        self._open("Full text", f"{self._crowd.archive.url}/search/?q={word}")

    def sign_in(self) -> None:
        page = self._open("Sign in", "/staff/sign-in/", pause=False)
        self._send("Sign in", page, "password", username=f"reviewer{self._number}", password=PASSWORD)

    def review(self) -> None:
        for slug in (self._crowd.crawled, PUBLISHED):
            self._open("Queue", queue := f"/staff/collections/{slug}/quality/queue/")
            token = {"csrfmiddlewaretoken": self._session.cookies["csrftoken"]}
            page = self._open("Review screen", queue.replace("queue", "next"), token)
            if self._address.endswith("/review/"):
                self._open("Review screen", self._address + "hold/", token, pause=False)
                self._address = self._address.removesuffix("hold/")
                self._send("Verdict", page, "verdict", verdict="accept")
                return

    def _link(self, page: LexborHTMLParser, selector: str) -> str:
        return str(self._chance.choice(page.css(selector)).attributes["href"])

    def _send(self, kind: str, page: LexborHTMLParser, name: str, /, **typed: str) -> None:
        """The form that has a field of this name, as it stands. It is accepted if it redirects."""
        (form,) = (form for form in page.css("form") if form.css_first(f"[name={name}]"))
        fields = form.css("input[type=hidden], input[type=text], input[type=number], input[checked]")
        data = [
            (field.attributes["name"], field.attributes.get("value") or "on" * ("checked" in field.attributes))
            for field in fields
        ]
        for select in form.css("select"):
            data += [(select.attributes["name"], option.attributes["value"]) for option in select.css("[selected]")]
        self._open(kind, self._address, [*data, *typed.items()], must_redirect=True)

    def _open(
        self, kind: str, address: str, data: object = None, *, pause: bool = True, must_redirect: bool = False
    ) -> LexborHTMLParser:
        if self._crowd.is_over.wait(self._chance.uniform(*PAUSE) * pause):
            raise _StoppedError
        began, method = time.perf_counter(), "POST" if data else "GET"
        try:
            # The server drops a connection that is idle for 5 s. Browsers try again unnoticed; requests does not.
            options = {"data": data, "timeout": TIMEOUT, "headers": {"Connection": "close"}}
            reply = self._session.request(method, urljoin(self._address, address), **options)
            problem = f"status {reply.status_code}" * (reply.status_code != 200)
            problem = problem or "the form was refused" * (must_redirect and not reply.history)
        except requests.RequestException as error:
            problem = type(error).__name__
        self._crowd.times[kind].append(1000 * (time.perf_counter() - began))
        if problem:
            self._crowd.errors.append((kind, problem))
            raise _StoppedError
        self._address = reply.url
        return LexborHTMLParser(reply.content if "html" in reply.headers["Content-Type"] else b"")
