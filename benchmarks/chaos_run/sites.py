"""The sites, which a seed decides to the last byte. One link leads to each page, so that no loss stays hidden."""

import itertools
import random
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from tests.testweb.casebook import GIF, css, page, prose, redirect
from tests.testweb.wire import NOT_FOUND, Reply, Request, Server

DELAY, LATENCY = 0.3, 0.03
SHARED_HOST = "127.2.250.1"  # of a stylesheet that every fifth site uses
FORBIDDEN = "/private/"
ROBOTS = Reply(f"User-agent: *\nDisallow: {FORBIDDEN}\n".encode(), "text/plain")
SHARED_SHEET = Reply(b"p { margin: 1em }", "text/css", headers={"Cache-Control": "max-age=3600"})
LARGE_BYTES = 1_500_000  # more than the crawler holds in memory, or writes at once


class Site(NamedTuple):
    url: str
    title: str
    replies: dict[str, Reply]  # by URL: all that its capture must hold


def host_of(number: int) -> str:
    """Return a site's host. Of each ten sites, three share one."""
    owner = number - number % 10 if number % 10 < 3 else number
    return f"127.2.{owner // 250}.{owner % 250 + 1}"


@cache
def site(seed: int, number: int, port: int) -> Site:
    chance = random.Random(f"{seed}:{number}")
    origin = f"http://{host_of(number)}:{port}"
    base = f"{origin}/site{number}/"
    title = f"Candidate {number}"
    replies = {f"{origin}/robots.txt": ROBOTS, f"{base}site.css": css(f"h1 {{ order: {number} }}")}
    head = f"<!doctype html><html lang=en><title>{title}</title><link rel=stylesheet href={base}site.css>"
    if number % 5 == 4:
        shared = f"http://{SHARED_HOST}:{port}"
        replies |= {f"{shared}/robots.txt": ROBOTS, f"{shared}/shared.css": SHARED_SHEET}
        head += f"<link rel=stylesheet href={shared}/shared.css>"
    # A few have too many URLs to be indexed together with others.
    length = 55 if number % 35 == 6 else chance.randint(5, 9)
    names = ["", *(f"{word}.html" for word in _words(chance, length - 1))]
    for place, name in enumerate(names):
        size = LARGE_BYTES if place == 2 and number % 8 == 7 else chance.randint(2000, 30_000)
        picture = f"{name.removesuffix('.html') or 'front'}.gif"
        replies[base + picture] = Reply(GIF + chance.randbytes(size), "image/gif")
        links = [*names[2 * place + 1 : 2 * place + 3], *(["moved", f"{FORBIDDEN}diary.html"] if place == 1 else [])]
        text = "".join(f"<p>{prose(chance.getrandbits(32))}" for _ in range(3))
        anchors = "".join(f"<a href={link}>Read on</a>" for link in links)
        replies[base + name] = page(f"{head}<h1>{title}</h1>{text}<img src={picture}>{anchors}")
    replies[f"{base}moved"] = redirect(base + names[-1])
    return Site(base, title, replies)


def _words(chance: random.Random, count: int) -> list[str]:
    return ["".join(chance.choices("bcdfghjklmnpqrstvwxz", k=8)) for _ in range(count)]


class Web(Server):
    def __init__(self, seed: int, count: int) -> None:
        self._replies: dict[str, Reply] = {}
        super().__init__([*sorted({host_of(n) for n in range(count)}), SHARED_HOST], 0, self._answer, LATENCY)
        self.sites = [site(seed, number, self.port) for number in range(count)]
        self._replies = {url: reply for each in self.sites for url, reply in each.replies.items()}

    def _answer(self, request: Request) -> Reply:
        return self._replies.get(self.url(request.target, request.host), NOT_FOUND)

    def discourtesies(self) -> list[str]:
        """Return each request that came before its host's pause was over, or that robots.txt forbids."""
        by_host = defaultdict(list)
        for request in self.log:
            by_host[request.host].append(request)
        found = [f"{each.host}{each.target} is forbidden" for each in self.log if each.target.startswith(FORBIDDEN)]
        for requests in by_host.values():
            for earlier, later in itertools.pairwise(requests):
                pause = later.began - earlier.ended
                if pause < DELAY * 0.95:
                    found.append(f"{later.host}{later.target} came {pause:.3f} s after {earlier.target}")
        return found
