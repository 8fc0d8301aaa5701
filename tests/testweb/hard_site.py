"""Serve the hard site, run a crawler on it, and score the WARC files that it wrote."""

from __future__ import annotations

import argparse
import runpy
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from urllib.parse import unquote

from tests.testweb.casebook import CDN, OTHER, PORT, SITE, Case, leaf, page
from tests.testweb.wire import NOT_FOUND, Handler, Reply, Request, Server


def plain(url: str) -> str:
    """One spelling for URLs that differ only in what they percent-encode."""
    return unquote(url, errors="backslashreplace")


def address(case: Case, relative: str) -> str:
    return plain(relative if relative.startswith("http://") else f"{SITE}/{case.name}/{relative}")


def url_of(request: Request) -> str:
    return plain(f"http://{request.host}:{PORT}{request.target}")


def routes_for(cases: list[Case], robots: Reply | Handler) -> dict[str, Reply | Handler]:
    routes = {
        f"{SITE}/": page("".join(f'<a href="/{c.name}/">{c.name}</a> ' for c in cases)),
        f"{SITE}/robots.txt": robots,
    }
    for case in cases:
        if "*" not in case.pages:
            routes |= {address(case, a): leaf(a) for a in case.want + case.avoid}
        routes |= {address(case, a): reply for a, reply in case.pages.items()}
    return routes


def handler_for(routes: dict[str, Reply | Handler]) -> Handler:
    prefixes = {url[:-1]: found for url, found in routes.items() if url.endswith("*")}

    def handler(request: Request) -> Reply | None:
        url = url_of(request)
        found = routes.get(url) or next((v for k, v in prefixes.items() if url.startswith(k)), NOT_FOUND)
        return found if isinstance(found, Reply) else found(request)

    return handler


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


def faults(case: Case, routes: dict[str, Reply | Handler], bodies: dict[str, bytes], asked: list[str]) -> list[str]:
    found = []
    for url in (address(case, a) for a in case.want):
        served = routes.get(url)
        if not (any(got.startswith(url[:-1]) for got in bodies) if url.endswith("*") else url in bodies):
            found.append(f"missing {url}")
        elif isinstance(served, Reply) and bodies[url] != served.body:
            found.append(f"wrong body for {url}")
    found += [f"requested {address(case, a)}" for a in case.avoid if address(case, a) in asked]
    spent = sum(url.startswith(address(case, "")) for url in asked)
    if not spent:
        found.append("never reached")
    if case.budget is not None and spent > case.budget:
        found.append(f"{spent} requests, over the budget of {case.budget}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default=str(Path(__file__).with_name("cases.py")))
    parser.add_argument(
        "--browser", action="store_true", help="add the cases that need scripts; leave out the traps and the large ones"
    )
    parser.add_argument("--without", default="", help="case names to leave out, separated by commas")
    parser.add_argument("--seconds", type=int, default=300, help="time limit for the crawler")
    parser.add_argument("command", nargs="*", help="after --; {seed} and {out} are filled in. With none, only serve.")
    args = parser.parse_args()

    book = runpy.run_path(args.cases)
    cases = [c for c in book["CASES"] if c.name not in args.without.split(",")]
    if args.browser:
        cases = [c for c in cases if (c.budget or 0) <= 50 and len(c.pages) < 100]
    elif args.command:
        cases = [c for c in cases if not c.browser]
    routes = routes_for(cases, book["ROBOTS"])
    server = Server([origin[7:].partition(":")[0] for origin in (SITE, CDN, OTHER)], PORT, handler_for(routes))
    if not args.command:
        print(f"Serving {SITE}/ for an hour", flush=True)
        threading.Event().wait(3600)
        return 0

    with tempfile.TemporaryDirectory() as out:
        command = [word.replace("{seed}", f"{SITE}/").replace("{out}", out) for word in args.command]
        try:
            status = subprocess.run(command, timeout=args.seconds, stdout=sys.stderr).returncode
        except subprocess.TimeoutExpired:
            print(f"the crawler did not finish in {args.seconds} s")
            return 1
        bodies = archived(Path(out))
    asked = [url_of(request) for request in server.log]
    failed = {c.name: found for c in cases if (found := faults(c, routes, bodies, asked))}
    for name, found in failed.items():
        print(f"{name}: {'; '.join(found[:3])}{' ...' if len(found) > 3 else ''}")
    print(f"{len(cases) - len(failed)} of {len(cases)} cases right, {len(asked)} requests, exit {status}")
    return bool(failed) or status != 0


if __name__ == "__main__":
    sys.exit(main())
