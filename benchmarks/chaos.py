"""Kill, stop and starve the workers, Redis and PostgreSQL while they work, and demand one whole capture of each site.

    python benchmarks/chaos.py [shared] [embedded] [--blows 200] [--seed 1] [--keep FOLDER] [--spoil]

It starts its own servers, workers and sites, and strikes only those. Leases and pauses have their real lengths, so
each set-up takes six or seven minutes. The seed decides the sites and the blows, but not the instant when one lands.
Needs Linux, PostgreSQL, Redis and the test extras. No request leaves the machine. Exits with 1 if a demand is not met.
"""

import json
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import redis

from benchmarks import costs
from benchmarks.chaos_run import blows
from benchmarks.chaos_run.dealer import LEEWAY_SECONDS, STAGES, Dealer
from benchmarks.chaos_run.fleet import CRAWLER, DATABASE_ERRORS, INDEXER, SCHEDULER, WORKERS, Fleet
from benchmarks.chaos_run.sites import DELAY, Web
from benchmarks.setups import inside, parser_for
from tests.support.needs import eventually

BLOWS = {"shared": 200, "embedded": 100}  # the embedded set-up has no servers, and only one worker crawls
BLOWS_SECONDS = 220  # for so many. At a faster pace, few captures would get as far as the index meanwhile
SETTLING_SECONDS = 240  # after the last blow, at most
FAULTS_SHOWN = 5
_WORK_LEFT = """
    SELECT (SELECT count(*) FROM acquisition_capture WHERE state IN ('waiting', 'running', 'paused', 'indexing'))
         + (SELECT count(*) FROM qa_check WHERE is_due)
"""


def request_captures(fleet: Fleet, web: Web) -> None:
    """Import the sites, and let the schedule ask for their captures."""
    seeds = fleet.folder / "seeds.csv"
    seeds.write_text("\n".join(["URL", *(site.url for site in web.sites)]))
    fleet.archive.run("create_collection", "chaos")
    fleet.ask(f"UPDATE collections_collection SET default_profile = '{json.dumps({'delay': DELAY})}'")
    fleet.archive.run("import_seeds", seeds, "--collection", "chaos", "--approve")
    fleet.start_workers(INDEXER, SCHEDULER)
    eventually(lambda: fleet.ask("SELECT count(*) FROM acquisition_capture") == [(len(web.sites),)])
    fleet.ask("UPDATE acquisition_capture SET not_before = '2999-01-01 00:00:00'")


def spread_captures(fleet: Fleet, seconds: float) -> None:
    """Let the captures start one after another, so that every stage has work from the first blow to the last."""
    ids = [pk for (pk,) in fleet.ask("SELECT id FROM acquisition_capture ORDER BY id")]
    now = datetime.now(UTC)
    zone = "+00" if fleet.setup == "shared" else ""
    for place, pk in enumerate(ids):
        start = now + timedelta(seconds=seconds * place / len(ids))
        fleet.ask(f"UPDATE acquisition_capture SET not_before = '{start:%Y-%m-%d %H:%M:%S.%f}{zone}' WHERE id = {pk}")


def settle(fleet: Fleet) -> list[str]:
    """Wait until no work is left and every worker is at its post. Return what is still amiss when time is up."""
    deadline = time.monotonic() + SETTLING_SECONDS
    amiss = ["the database does not answer"]
    while amiss and time.monotonic() < deadline:
        time.sleep(1)
        with suppress(*DATABASE_ERRORS, redis.RedisError):
            amiss = _amiss(fleet)
    return amiss


def _amiss(fleet: Fleet) -> list[str]:
    ((left,),) = fleet.ask(_WORK_LEFT)
    amiss = [f"{left} captures or checks are not done"] if left else []
    listed = fleet.listed()
    for member in fleet.of(*WORKERS):
        if member not in listed:
            amiss.append(f"{member.name} is not running")
        if set(member.survivors()) - {member.main, *member.children()}:
            amiss.append(f"a child of {member.name} has outlived it")
    if fleet.setup == "shared":  # or a second worker could hide that the first has gone deaf
        with redis.Redis.from_url(fleet.redis_url) as client:
            listening = sum(each["cmd"] == "brpop" for each in client.client_list())
        if listening < len(fleet.of(CRAWLER, INDEXER)):
            amiss.append(f"only {listening} workers listen for jobs")
    return amiss


def print_tally(fleet: Fleet, dealer: Dealer, web: Web) -> None:
    roles = [role for role in blows.ROLES if fleet.of(role)]
    print(f"\n| Blow | {' | '.join(roles)} |\n|{'---|' * (len(roles) + 1)}")
    for kind in blows.KINDS:
        print(f"| {kind} | {' | '.join(str(dealer.dealt[role, kind] or '') for role in roles)} |")
    during = ", ".join(f"{dealer.during[stage]} during {stage}" for stage in (*STAGES, "idleness"))
    print(f"\n{dealer.dealt.total()} blows: {during}.")
    attempts = fleet.ask("SELECT attempt, index_attempt FROM acquisition_capture")
    resumed = sum(crawled > 1 for crawled, _indexed in attempts)
    reindexed = sum(indexed > 1 for _crawled, indexed in attempts)
    urls = sum(len(site.replies) for site in web.sites)
    print(f"{len(web.sites)} sites with {urls:,} URLs took {len(web.log):,} requests.")
    print(f"{resumed} captures were resumed, and {reindexed} were indexed again.")
    print(f"Processes ended by themselves {sum(member.unplanned_deaths for member in fleet.members)} times.")
    logs = "".join(member.log.read_text(errors="replace") for member in fleet.of(*WORKERS))
    errors = Counter(re.findall(r"^(?:\w+\.)*(\w+(?:Error|Exception))\b", logs, re.MULTILINE))
    print(f"Errors in the logs: {', '.join(f'{count} {name}' for name, count in errors.most_common()) or 'none'}.\n")


def run(setup: str, seed: int, count: int, folder: Path, *, spoil: bool) -> bool:
    """Run the benchmark in one set-up, and return whether every demand was met."""
    print(f"The {setup} set-up, seed {seed}", flush=True)
    began = time.monotonic()
    site_count = max(10, count)
    with Web(seed, site_count) as web, Fleet(setup, folder) as fleet:
        request_captures(fleet, web)
        fleet.start_workers(CRAWLER)
        fleet.keep_running()
        seconds = count * BLOWS_SECONDS / BLOWS[setup]
        spread_captures(fleet, seconds + LEEWAY_SECONDS)
        eventually(lambda: web.log)
        dealer = Dealer(fleet)
        dealer.deal(blows.plan(seed, count, {member.role for member in fleet.members}), seconds)
        faults = {"Every process recovers": dealer.problems + settle(fleet)}
        if spoil:
            inside(fleet.archive, "chaos_run.verdict", "spoil()")
            web.log.append(replace(web.log[-1]))
        faults |= json.loads(inside(fleet.archive, "chaos_run.verdict", f"report({seed}, {site_count}, {web.port})"))
        faults["Politeness kept"] = web.discourtesies()
        print_tally(fleet, dealer, web)
        cpu_seconds = costs.cpu_seconds()
    for demand, found in faults.items():
        print(f"{demand}: {f'NO, {len(found)} faults' if found else 'yes'}")
        print("".join(f"    {fault}\n" for fault in found[:FAULTS_SHOWN]), end="")
    print(f"It took {time.monotonic() - began:.0f} s, and {cpu_seconds:.0f} s of CPU time.\n", flush=True)
    return not any(faults.values())


def main() -> int:
    parser = parser_for(__doc__, ("shared", "embedded"))
    parser.add_argument("--blows", type=int, help="and as many sites (default: 200 shared, 100 embedded)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for the data, the logs and the blows")
    parser.add_argument("--spoil", action="store_true", help="harm the archive at the end, to see each demand fail")
    args = parser.parse_args()
    if args.blows is not None and args.blows < 1:
        parser.error("--blows must be at least 1")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that it cleans up
    met = []
    for setup in args.runs:
        with nullcontext(args.keep) if args.keep else tempfile.TemporaryDirectory() as top:
            folder = Path(top, setup).resolve()
            folder.mkdir(parents=True)
            met.append(run(setup, args.seed, args.blows or BLOWS[setup], folder, spoil=args.spoil))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
