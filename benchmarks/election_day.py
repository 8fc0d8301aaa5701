"""Election Day on both set-ups beside wget: many small, slow sites, from a seed list to the index.

    python benchmarks/election_day.py [embedded] [shared] [wget] [--sites 2000]

Prints the rows of the table in docs/figures.md. Needs Linux, wget, PostgreSQL, Redis and the test extras.
No request leaves the machine. Exits with 1 if Gleanery misses a target.
"""

import argparse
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
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support import servers
from tests.support.archive import Archive
from tests.testweb import election_day
from tests.testweb.hard_site import archived
from tests.testweb.wire import Server

DELAY, LATENCY = 1.0, 0.05
MAX_SECONDS, MAX_MEGABYTES = 110, 1500
WGETS_AT_ONCE = (200, 1000)
RUNS = ("embedded", "shared", "wget")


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

    def row(self, name: str, cost: Cost, indexed: set[str] | None = None) -> bool:
        """Print it, and say whether it meets the targets."""
        stored, by_host = archived(self.folder), defaultdict(list)
        for request in self.server.log:
            by_host[request.host].append(request)
        whole = sum(all(url in stored for url in self.urls(host)) for host in self.hosts)
        early = sum(b.began - a.ended < DELAY * 0.95 for log in by_host.values() for a, b in itertools.pairwise(log))
        wanted = {url for host in self.hosts for url in self.urls(host)}
        index = "no index" if indexed is None else f"{len(wanted & indexed):,} of {len(wanted):,}"
        print(
            f"| {name} | {cost.seconds:.0f} s | {cost.cpu_seconds:.0f} s | {cost.megabytes:,.0f} MB "
            f"| {whole:,} of {len(self.hosts):,} | {early:,} | {index} |",
            flush=True,
        )
        within = cost.seconds <= MAX_SECONDS and cost.megabytes < MAX_MEGABYTES
        return within and whole == len(self.hosts) and not early and wanted <= (indexed or set())


@contextmanager
def campaign_sites(count: int) -> Iterator[Web]:
    hosts = [f"127.1.{n // 250}.{n % 250 + 1}" for n in range(count)]
    with Server(hosts, 0, election_day.handler, latency=LATENCY) as server, tempfile.TemporaryDirectory() as folder:
        yield Web(server, hosts, Path(folder))


def measure(commands: list[list[str]], **options: object) -> Cost:
    """Memory and CPU time cover all that this process has started, PostgreSQL and Redis too."""
    began, cpu_before, most = time.monotonic(), cpu_seconds(), 0.0
    for command in commands:
        with subprocess.Popen(command, stdout=sys.stderr, **options) as process:  # type: ignore[call-overload]
            while True:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(3)
                    break
                most = max(most, sum(map(megabytes, descendants(os.getpid()))))
    return Cost(time.monotonic() - began, cpu_seconds() - cpu_before, most)


def descendants(pid: int) -> Iterator[int]:
    """Those of the main thread, which is the one that starts processes in every program here."""
    for child in _read(f"/proc/{pid}/task/{pid}/children").split():
        yield int(child)
        yield from descendants(int(child))


def megabytes(pid: int) -> float:
    """Memory that processes share is divided among them. Another user's process only tells its resident size."""
    lines = (_read(f"/proc/{pid}/smaps_rollup") or _read(f"/proc/{pid}/status")).splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(("Pss:", "VmRSS:"))) / 1000


def cpu_seconds() -> float:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    stats = (_read(f"/proc/{pid}/stat").rpartition(")")[2].split() for pid in descendants(os.getpid()))
    ticks = sum(int(field) for fields in stats for field in fields[11:15])
    return ended.ru_utime + ended.ru_stime + ticks / os.sysconf("SC_CLK_TCK")


def _read(path: str) -> str:
    try:
        return Path(path).read_text()
    except OSError:  # the process has ended
        return ""


def gleanery(setup: str, sites: int) -> bool:
    with ExitStack() as stack:
        web, environment = stack.enter_context(campaign_sites(sites)), {}
        if setup == "shared":
            database = stack.enter_context(servers.postgresql()).new_database()
            environment = {"DATABASE_URL": database, "REDIS_URL": stack.enter_context(servers.redis())}
        archive, seeds = Archive(web.folder, **environment), web.folder / "seeds.csv"
        election_day.write_seeds(seeds, web.hosts, web.server.port)
        steps = [
            ["create_collection", "e", "--template", "election"],
            ["import_seeds", str(seeds), "--collection", "e", "--approve"],
            ["capture", "--collection", "e", "--delay", str(DELAY)],
        ]
        cost = measure([archive.command + step for step in steps], env=archive.environment)
        indexed = archive.evaluate("list(Resource.objects.filter(capture__state='finished').values_list('url'))")
        return web.row(f"Gleanery, {setup}", cost, {url for (url,) in indexed})


def wget(at_once: int, sites: int) -> None:
    with campaign_sites(sites) as web:
        (web.folder / "hosts").write_text("\n".join(web.hosts))
        fetch = f"wget -q --no-proxy -r -p --wait {DELAY} --delete-after --warc-file=HOST {web.server.url('/', 'HOST')}"
        command = ["xargs", "-a", "hosts", "-P", str(at_once), "-I", "HOST", *fetch.split()]
        web.row(f"wget, {at_once:,} at once", measure([command], cwd=web.folder))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"any of: {', '.join(RUNS)} (default: all)")
    parser.add_argument("--sites", type=int, default=2000)
    args = parser.parse_args()
    if set(args.runs) - set(RUNS):
        parser.error(f"choose among: {', '.join(RUNS)}")
    runs = args.runs or RUNS
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}\n")
    print("| Run | Time | CPU time | Memory | Sites whole | Requests too early | URLs in the index |")
    print("|---|---|---|---|---|---|---|", flush=True)
    met = [gleanery(setup, args.sites) for setup in runs if setup != "wget"]
    for at_once in WGETS_AT_ONCE if "wget" in runs else ():
        wget(at_once, args.sites)
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
