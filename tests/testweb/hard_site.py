"""Serve the hard site, run a crawler on it, and score the WARC files that it wrote."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote

from tests.testweb.casebook import ADDRESSES, Case, leaf, page
from tests.testweb.wire import NOT_FOUND, Handler, Raw, Reply, Request, Server


def plain(url: str) -> str:
    """One spelling for URLs that differ only in what they percent-encode."""
    return unquote(url, errors="backslashreplace")


def archived(folder: Path) -> dict[str, bytes]:
    """The body of each URL archived with status 200; a revisit counts as its original."""
    from warcio.archiveiterator import ArchiveIterator

    digests, bodies = {}, {}
    for path in sorted(folder.rglob("*.warc.gz")):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                if (
                    record.rec_type in ("response", "revisit")
                    and record.http_headers
                    and record.http_headers.get_statuscode() == "200"
                ):
                    digest = digests[plain(record.rec_headers["WARC-Target-URI"])] = record.rec_headers[
                        "WARC-Payload-Digest"
                    ]
                    if record.rec_type == "response":
                        bodies[digest] = record.content_stream().read()
    return {url: bodies[digest] for url, digest in digests.items() if digest in bodies}


class CaseWeb:
    """Serves a book of cases: a module with `robots(site)` and `cases(site, cdn, other)`."""

    def __init__(self, book: ModuleType, wanted: Callable[[Case], bool] = lambda case: not case.browser, port: int = 0):
        self.server = Server(ADDRESSES, port, self._answer)
        origins = [self.server.url("", address) for address in ADDRESSES]
        self.site = origins[0]
        self.cases = list(filter(wanted, book.cases(*origins)))
        self._routes: dict[str, Reply | Handler] = {
            f"{self.site}/": page("".join(f'<a href="/{case.name}/">{case.name}</a> ' for case in self.cases)),
            f"{self.site}/robots.txt": book.robots(self.site),
        }
        for case in self.cases:
            if "*" not in case.pages:
                self._routes |= {self._address(case, a): leaf(a) for a in case.want + case.avoid}
            self._routes |= {self._address(case, a): reply for a, reply in case.pages.items()}
        self._prefixes = {url[:-1]: found for url, found in self._routes.items() if url.endswith("*")}

    def faults(self, folder: Path) -> dict[str, list[str]]:
        """What a capture got wrong, by case."""
        bodies, asked = archived(folder), [_url_of(request) for request in self.server.log]
        return {case.name: found for case in self.cases if (found := self._faults(case, bodies, asked))}

    def _address(self, case: Case, relative: str) -> str:
        return plain(relative if relative.startswith("http://") else f"{self.site}/{case.name}/{relative}")

    def _answer(self, request: Request) -> Reply | Raw | None:
        url = _url_of(request)
        found = self._routes.get(url) or next((v for k, v in self._prefixes.items() if url.startswith(k)), NOT_FOUND)
        return found(request) if callable(found) else found

    def _faults(self, case: Case, bodies: dict[str, bytes], asked: list[str]) -> list[str]:
        found = []
        for url in (self._address(case, a) for a in case.want):
            served = self._routes.get(url)
            if not (any(got.startswith(url[:-1]) for got in bodies) if url.endswith("*") else url in bodies):
                found.append(f"missing {url}")
            elif isinstance(served, Reply) and bodies[url] != served.body:
                found.append(f"wrong body for {url}")
        found += [f"requested {url}" for a in case.avoid if (url := self._address(case, a)) in asked]
        folder = self._address(case, "")
        spent = sum(url.startswith(folder) for url in asked)
        if not spent:
            found.append("never reached")
        if case.budget is not None and spent > case.budget:
            found.append(f"{spent} requests, over the budget of {case.budget}")
        return found


def _url_of(request: Request) -> str:
    return plain(f"http://{request.host}:{request.port}{request.target}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="cases", choices=["cases", "link_cases", "trap_cases"])
    parser.add_argument(
        "--browser", action="store_true", help="add the cases that need scripts; leave out the traps and the large ones"
    )
    parser.add_argument("--without", default="", help="case names to leave out, separated by commas")
    parser.add_argument("--seconds", type=int, default=300, help="time limit for the crawler")
    parser.add_argument("--port", type=int, default=0, help="by default, any that is free")
    parser.add_argument("command", nargs="*", help="after --; {seed} and {out} are filled in. With none, only serve.")
    args = parser.parse_args()

    def wanted(case: Case) -> bool:
        if case.name in args.without.split(","):
            return False
        if args.browser:
            return (case.budget or 0) <= 50 and len(case.pages) < 100
        return not (args.command and case.browser)

    web = CaseWeb(import_module(f"tests.testweb.{args.cases}"), wanted, args.port)
    if not args.command:
        print(f"Serving {web.site}/ for an hour", flush=True)
        threading.Event().wait(3600)
        return 0

    with tempfile.TemporaryDirectory() as out, web.server:
        command = [word.replace("{seed}", f"{web.site}/").replace("{out}", out) for word in args.command]
        try:
            status = subprocess.run(command, timeout=args.seconds, stdout=sys.stderr).returncode
        except subprocess.TimeoutExpired:
            print(f"the crawler did not finish in {args.seconds} s")
            return 1
        failed = web.faults(Path(out))
    for name, found in failed.items():
        print(f"{name}: {'; '.join(found[:3])}{' ...' if len(found) > 3 else ''}")
    right = len(web.cases) - len(failed)
    print(f"{right} of {len(web.cases)} cases right, {len(web.server.log)} requests, exit {status}")
    return bool(failed) or status != 0


if __name__ == "__main__":
    sys.exit(main())
