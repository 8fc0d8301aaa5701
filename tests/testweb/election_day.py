"""Serve many small, slow campaign sites, run a command that captures them all, and report speed and politeness."""

from __future__ import annotations

import argparse
import csv
import itertools
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.testweb.casebook import GIF, css, page, prose
from tests.testweb.hard_site import archived
from tests.testweb.wire import NOT_FOUND, Handler, Reply, Request, Server

PAGES = ["/", "/bio.html", "/issues.html", "/news.html", "/donate.html", "/contact.html"]
IMAGES = ["/logo.gif", "/photo.gif", "/map.gif"]
PATHS = {"/robots.txt", "/site.css", *PAGES, *IMAGES}
LIBRARY = [f"/library/{n}.gif" for n in range(20)]  # the same on every site
OFFICES = ["House", "House", "House", "Senate", "Governor"]
PARTIES = ["Democratic", "Republican", "Green", "Libertarian"]
STATES = ["CA", "NY", "TX", "WA", "OH", "FL", "AK"]


def handler(request: Request) -> Reply:
    if request.target == "/robots.txt":
        return Reply(b"User-agent: *\nDisallow: /admin/\n", "text/plain")
    if request.target == "/site.css":
        return css("body{font-family:serif}" * 200)
    if request.target in IMAGES:
        return Reply(GIF + (request.host + request.target).encode() * 300, "image/gif")
    if request.target not in PAGES:
        return NOT_FOUND
    seed = int(request.host.replace(".", "")) * 10 + PAGES.index(request.target)
    menu = "".join(f'<a href="{p}">{p}</a> ' for p in PAGES) + "".join(f'<img src="{i}">' for i in IMAGES)
    return page(
        f'<html lang=en><title>Campaign {request.host}</title><link rel=stylesheet href="/site.css">{menu}'
        + f"<p>{prose(seed)}" * 40
    )


def with_library(host: str | None, cache_control: str) -> Handler:
    """Return a handler whose pages also embed LIBRARY: from `host`, or else each from its own."""
    headers = {"Cache-Control": cache_control} if cache_control else {}

    def answer(request: Request) -> Reply:
        if request.target in LIBRARY:
            return Reply(GIF + request.target.encode() * 300, "image/gif", headers=headers)
        reply = handler(request)
        if request.target in PAGES:
            origin = f"http://{host}:{request.port}" if host else ""
            reply.body += "".join(f'<img src="{origin}{path}">' for path in LIBRARY).encode()
        return reply

    return answer


def write_seeds(path: Path, hosts: list[str], port: int) -> None:
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["URL", "Name", "Producer type", "Office", "Party", "State"])
        for n, host in enumerate(hosts):
            rows.writerow(
                [
                    f"http://{host}:{port}/",
                    f"Candidate {n:04d}",
                    "Candidate",
                    OFFICES[n % 5],
                    PARTIES[n % 4],
                    STATES[n % 7],
                ]
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=2000)
    parser.add_argument("--delay", type=float, default=1.0, help="the pause that each host must get between requests")
    parser.add_argument("--seconds", type=int, default=900, help="time limit for the command")
    parser.add_argument(
        "command",
        nargs="+",
        help="after --; {seeds} (a CSV file) and {out} (where the WARC files must end up) are filled in",
    )
    args = parser.parse_args()

    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    hosts = [f"127.1.{n // 250}.{n % 250 + 1}" for n in range(args.sites)]
    server = Server(hosts, 0, handler, latency=0.05)
    with tempfile.TemporaryDirectory() as folder:
        seeds, out = Path(folder, "seeds.csv"), Path(folder, "out")
        write_seeds(seeds, hosts, server.port)
        out.mkdir()
        began = time.monotonic()
        command = [word.replace("{seeds}", str(seeds)).replace("{out}", str(out)) for word in args.command]
        status = subprocess.run(command, timeout=args.seconds, stdout=sys.stderr).returncode
        took = time.monotonic() - began
        stored = archived(out)

    by_host = defaultdict(list)
    for request in server.log:
        by_host[request.host].append(request)
    whole = sum(all(f"http://{host}:{server.port}{path}" in stored for path in PATHS) for host in hosts)
    rude = sum(b.began - a.ended < args.delay * 0.95 for log in by_host.values() for a, b in itertools.pairwise(log))
    print(
        f"{whole} of {args.sites} sites archived whole, {rude} requests too early, "
        f"exit {status}, {took:.1f} s, {len(server.log) / took:.0f} requests/s"
    )
    return whole < args.sites or rude > 0 or status != 0


if __name__ == "__main__":
    sys.exit(main())
