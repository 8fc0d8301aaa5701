"""Election Day where every site embeds the same 20 files: each from its own host, and then all from one.

    python benchmarks/shared_host.py [embedded] [shared] [--sites 2000] [--delay SECONDS] [--cache-control TEXT]

Needs Linux, PostgreSQL, Redis and the test extras. No request leaves the machine. Exits with 1 if a site is not
whole, a request comes too early, or the shared host makes the run more than 1.5 times as long.
"""

import itertools
import resource
import sys
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.election_day import LATENCY, measure
from benchmarks.setups import SETUPS, installation, parser_for
from crawler.politeness import MIN_PAUSE
from tests.testweb import election_day
from tests.testweb.wire import Request, Server

SHARED_HOST = "127.2.0.1"
MAX_RATIO = 1.5


def too_early(log: list[Request], delay: float | None) -> int:
    """Count the requests that came before their host's pause was over. By default only pages have one."""
    by_host = defaultdict(list)
    for request in log:
        by_host[request.host].append(request)
    count = 0
    for earlier, later in itertools.chain.from_iterable(map(itertools.pairwise, by_host.values())):
        usual = MIN_PAUSE if later.target in election_day.PAGES else 0
        count += later.began - earlier.ended < 0.95 * (usual if delay is None else delay)
    return count


def run(setup: str, sites: int, host: str | None, delay: float | None, cache_control: str) -> tuple[float, bool]:
    """Print a row. Return the seconds, and whether every site was politely captured with records of its own."""
    hosts = [f"127.1.{n // 250}.{n % 250 + 1}" for n in range(sites)]
    handler = election_day.with_library(host, cache_control)
    with installation(setup) as archive, Server([*hosts, SHARED_HOST], 0, handler, latency=LATENCY) as server:
        seeds = archive.folder / "seeds.csv"
        election_day.write_seeds(seeds, hosts, server.port)
        steps = [
            ["create_collection", "e", "--template", "election"],
            ["import_seeds", str(seeds), "--collection", "e", "--approve"],
            ["capture", "--collection", "e", *([] if delay is None else ["--delay", str(delay)])],
        ]
        cost = measure([archive.command + step for step in steps], env=archive.environment)
        rows = "Resource.objects.filter(capture__state='finished', status=200, original=None)"
        held = defaultdict(set)
        for seed, url in archive.evaluate(f"list({rows}.values_list('capture__entry_url', 'url'))"):
            held[seed].add(url)
    whole = 0
    for site in hosts:
        wanted = {server.url(path, site) for path in election_day.PATHS}
        wanted |= {server.url(path, host or site) for path in ("/robots.txt", *election_day.LIBRARY)}
        whole += wanted <= held[server.url("/", site)]
    early = too_early(server.log, delay)
    at_shared_host = sum(request.host == SHARED_HOST for request in server.log)
    print(
        f"| {setup}, {'one host' if host else 'own hosts'} | {cost.seconds:.0f} s | {cost.cpu_seconds:.0f} s "
        f"| {cost.megabytes:,.0f} MB | {whole:,} of {sites:,} | {early:,} | {at_shared_host:,} |",
        flush=True,
    )
    return cost.seconds, whole == sites and not early


def main() -> int:
    parser = parser_for(__doc__, SETUPS)
    parser.add_argument("--sites", type=int, default=2000)
    parser.add_argument("--delay", type=float, help="a fixed pause, in place of the default")
    parser.add_argument("--cache-control", default="public, max-age=86400", help="of the 20 files; empty for none")
    args = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print("| Run | Time | CPU time | Memory | Sites whole | Requests too early | Requests to the shared host |")
    print("|---|---|---|---|---|---|---|", flush=True)
    is_met = True
    for setup in args.runs:
        own, is_own_whole = run(setup, args.sites, None, args.delay, args.cache_control)
        shared, is_shared_whole = run(setup, args.sites, SHARED_HOST, args.delay, args.cache_control)
        print(f"{setup}: one host takes {shared / own:.2f} times as long", flush=True)
        is_met &= is_own_whole and is_shared_whole and shared <= MAX_RATIO * own
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
