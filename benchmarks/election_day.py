"""Election Day on both set-ups beside wget: many small, slow sites, from a seed list to the index.

    python benchmarks/election_day.py [embedded] [shared] [wget] [--sites 2000] [--crowd] [--scripts]

Prints the rows of the table in docs/figures.md. Needs Linux, wget, PostgreSQL, Redis and the test extras.
No request leaves the machine. Exits with 1 if Gleanery misses a target; with --crowd, if anyone meets an error.
Its time is judged only in a run with wget.
"""

import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import costs
from benchmarks.crowd import Crowd
from benchmarks.setups import SETUPS, installation, parser_for
from tests.testweb import election_day
from tests.testweb.hard_site import archived
from tests.testweb.wire import Reply, Request, Server

DELAY, LATENCY = 1.0, 0.05
MAX_SHARE_OF_WGET = 0.4  # of the time that the smaller number of wgets take
MAX_MEGABYTES = 1500
MAX_SCRIPTS_SECONDS = 1100
RENDERING_SECONDS = 45  # for which --scripts goes on after the last page is fetched
WGETS_AT_ONCE = (200, 1000)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


class Web:
    """The campaign sites, for one run."""

    def __init__(self, server: Server, hosts: list[str], folder: Path) -> None:
        self.server, self.hosts, self.folder = server, hosts, folder

    def urls(self, host: str) -> set[str]:
        return {self.server.url(path, host) for path in election_day.PATHS}

    def fetching_seconds(self) -> float | None:
        """From the first request until every URL has been asked for, if it has."""
        firsts = {(request.host, request.target): request.began for request in reversed(self.server.log)}
        times = [at for (_host, target), at in firsts.items() if target in election_day.PATHS]
        return max(times) - min(times) if len(times) == len(self.hosts) * len(election_day.PATHS) else None

    def row(self, name: str, cost: Cost, indexed: set[str] | None = None) -> bool:
        """Print it, and say whether every site was politely captured and indexed."""
        stored, by_host = archived(self.folder), defaultdict(list)
        for request in self.server.log:
            by_host[request.host].append(request)
        whole = sum(all(url in stored for url in self.urls(host)) for host in self.hosts)
        early = sum(b.began - a.ended < DELAY * 0.95 for log in by_host.values() for a, b in itertools.pairwise(log))
        wanted = {url for host in self.hosts for url in self.urls(host)}
        index = "no index" if indexed is None else f"{len(wanted & indexed):,} of {len(wanted):,}"
        print(
            f"| {name} | {cost.seconds:.0f} s | {self.fetching_seconds() or 0:.0f} s | {cost.cpu_seconds:.0f} s "
            f"| {cost.megabytes:,.0f} MB | {whole:,} of {len(self.hosts):,} | {early:,} | {index} |",
            flush=True,
        )
        return whole == len(self.hosts) and not early and wanted <= (indexed or set())


def with_script(request: Request) -> Reply:
    reply = election_day.handler(request)
    script = b"<script>document.body.append('Polls close at eight')</script>"
    return replace(reply, body=reply.body + script) if request.target in election_day.PAGES else reply


@contextmanager
def campaign_sites(count: int, folder: Path, *, scripts: bool = False) -> Iterator[Web]:
    hosts = [f"127.1.{n // 250}.{n % 250 + 1}" for n in range(count)]
    with Server(hosts, 0, with_script if scripts else election_day.handler, latency=LATENCY) as server:
        yield Web(server, hosts, folder)


def measure(commands: list[list[str]], **options: object) -> Cost:
    """Memory and CPU time cover all that this process has started, PostgreSQL and Redis too."""
    began, cpu_before, most = time.monotonic(), costs.cpu_seconds(), 0.0
    for command in commands:
        with subprocess.Popen(command, stdout=sys.stderr, **options) as process:  # type: ignore[call-overload]
            while True:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(3)
                    break
                most = max(most, costs.megabytes())
    return Cost(time.monotonic() - began, costs.cpu_seconds() - cpu_before, most)


def gleanery(setup: str, sites: int, with_crowd: bool) -> tuple[bool, float]:
    """Return whether the targets other than time were met, and the seconds."""
    with installation(setup) as archive, campaign_sites(sites, archive.folder) as web, ExitStack() as busy:
        election_day.write_seeds(seeds := web.folder / "seeds.csv", web.hosts, web.server.port)
        steps = [
            ["create_collection", "e", "--template", "election"],
            ["import_seeds", str(seeds), "--collection", "e", "--approve"],
            ["capture", "--collection", "e", "--delay", str(DELAY)],
        ]
        if with_crowd:
            archive.run(*steps.pop(0))
            busy.enter_context((crowd := Crowd(archive, "e")).at_work())
        cost = measure([archive.command + step for step in steps], env=archive.environment)
        busy.close()
        indexed = archive.evaluate("list(Resource.objects.filter(capture__state='finished').values_list('url'))")
        is_whole = web.row(f"Gleanery, {setup}{', with the crowd' * with_crowd}", cost, {url for (url,) in indexed})
        if with_crowd:
            return crowd.report() and is_whole, cost.seconds
        return is_whole and cost.megabytes < MAX_MEGABYTES, cost.seconds


def with_browsers(setup: str, sites: int) -> bool:
    """Give every page a script. Rendering them all takes hours, so stop a while after the last is fetched."""
    with (
        installation(setup, GLEANERY_BROWSERS="2") as archive,
        campaign_sites(sites, archive.folder, scripts=True) as web,
    ):
        election_day.write_seeds(seeds := web.folder / "seeds.csv", web.hosts, web.server.port)
        archive.run("create_collection", "e", "--template", "election")
        archive.run("import_seeds", seeds, "--collection", "e", "--approve")
        command = [*archive.command, "capture", "--collection", "e", "--delay", str(DELAY)]
        most, deadline, fetched = 0.0, time.monotonic() + MAX_SCRIPTS_SECONDS, None
        with subprocess.Popen(command, stdout=sys.stderr, env=archive.environment) as process:
            while time.monotonic() < deadline and process.poll() is None:
                time.sleep(3)
                most = max(most, costs.megabytes())
                if not fetched and (fetched := web.fetching_seconds()):
                    deadline = time.monotonic() + RENDERING_SECONDS
            process.terminate()
        rendered = sum(path.read_text().count("rendered") for path in archive.folder.rglob("crawl.log"))
    print(f"With scripts, {setup}: all fetched in {fetched or 0:.0f} s; {most:,.0f} MB; {rendered} pages rendered")
    return bool(fetched) and most < MAX_MEGABYTES


def wget(at_once: int, sites: int) -> float:
    with tempfile.TemporaryDirectory() as folder, campaign_sites(sites, Path(folder)) as web:
        (web.folder / "hosts").write_text("\n".join(web.hosts))
        fetch = f"wget -q --no-proxy -r -p --wait {DELAY} --delete-after --warc-file=HOST {web.server.url('/', 'HOST')}"
        command = ["xargs", "-a", "hosts", "-P", str(at_once), "-I", "HOST", *fetch.split()]
        cost = measure([command], cwd=web.folder)
        web.row(f"wget, {at_once:,} at once", cost)
    return cost.seconds


def main() -> int:
    parser = parser_for(__doc__, (*SETUPS, "wget"))
    parser.add_argument("--sites", type=int, default=2000)
    parser.add_argument("--crowd", action="store_true", help="with twenty readers and five reviewers at work")
    parser.add_argument("--scripts", action="store_true", help="with a script on every page, and so with browsers")
    args = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}\n")
    if args.scripts:
        return not all([with_browsers(setup, args.sites) for setup in args.runs if setup != "wget"])  # noqa: C419
    print("| Run | Time | Fetching | CPU time | Memory | Sites whole | Requests too early | URLs in the index |")
    print("|---|---|---|---|---|---|---|---|", flush=True)
    results = {setup: gleanery(setup, args.sites, args.crowd) for setup in args.runs if setup != "wget"}
    met = [is_met for is_met, _seconds in results.values()]
    if "wget" in args.runs:
        wgets = {at_once: wget(at_once, args.sites) for at_once in WGETS_AT_ONCE}
        for setup, (_is_met, seconds) in results.items():
            shares = (f"{seconds / theirs:.2f} times that of {at_once:,} wgets" for at_once, theirs in wgets.items())
            print(f"\nThe time of Gleanery, {setup}, is {' and '.join(shares)}.")
            met.append(args.crowd or seconds <= MAX_SHARE_OF_WGET * wgets[WGETS_AT_ONCE[0]])
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
