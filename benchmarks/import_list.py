"""Importing a long list, with and without approval, and the site list afterwards.

    python benchmarks/import_list.py [embedded] [shared] [--rows 50000]

Prints the rows of the table in docs/figures.md. `shared` needs PostgreSQL and Redis. No worker runs, so nothing is
captured. Exits with 1 if the site list takes over 200 ms, or an import takes PostgreSQL over twice SQLite's time.
"""

import csv
import json
import os
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.setups import installation, parser_for
from tests.support.archive import Archive
from tests.testweb.election_day import OFFICES, PARTIES, STATES

MAX_RATIO = 2
MAX_PAGE_MS = 200
QUERIES = ("", "?page=200", "?q=candidate+4242")
# Runs inside the archive: whole requests through Django, by a signed-in administrator.
TIME_PAGES = """
import json, time
from django.test import Client
client = Client(headers={"host": "localhost:8000"})
user = User.objects.create(username="timer", is_superuser=True)
client.force_login(user, "django.contrib.auth.backends.ModelBackend")
def timed(path):
    began = time.perf_counter()
    assert client.get(path).status_code == 200
    return (time.perf_counter() - began) * 1000
print(json.dumps([[timed("/staff/collections/e/sites/" + query) for _ in range(10)][1:] for query in %r]))
"""


def write_list(path: Path, count: int) -> None:
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["URL", "Name", "Producer type", "Office", "Party", "State"])
        for n in range(count):
            fields = [choices[n % len(choices)] for choices in (OFFICES, PARTIES, STATES)]
            rows.writerow([f"www.candidate-{n * 7919 % count}-{n}.example", f"Candidate {n}", "Candidate", *fields])


def timed_import(archive: Archive, *arguments: object) -> tuple[float, float, dict[str, int]]:
    """Seconds, the command's seconds of CPU, and its report."""
    began, before = time.monotonic(), os.times()
    done = archive.run("import_seeds", *arguments, "--collection", "e", "--json")
    return time.monotonic() - began, sum(os.times()[2:4]) - sum(before[2:4]), json.loads(done.stdout)


def measure(setup: str, rows: int, flags: list[str]) -> tuple[float, float]:
    """Print a row, and return the import's seconds and the slowest page's milliseconds."""
    with installation(setup) as archive:
        path = archive.folder / "list.csv"
        write_list(path, rows)
        archive.run("create_collection", "e", "--template", "election")
        seconds, cpu, first = timed_import(archive, path, *flags)
        again, _cpu, second = timed_import(archive, path, *flags)
        if (first["new"], second["duplicates"]) != (rows, rows):
            sys.exit(f"Rows were lost: {first}, then {second}")
        times = json.loads(archive.run("shell", "-v0", "-c", TIME_PAGES % (QUERIES,)).stdout)
    pages = [statistics.median(each) for each in times]
    cells = [" ".join([setup, *flags]), *(f"{s:.1f} s" for s in (seconds, cpu, again)), *(f"{p:.0f} ms" for p in pages)]
    print(f"| {' | '.join(cells)} |", flush=True)
    return seconds, max(pages)


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    args = parser.parse_args()
    print("| Set-up | Import | Its CPU time | Importing again | Site list | Page 200 | A search |\n|" + "---|" * 7)
    ratios = []
    pages = []
    for flags in ([], ["--approve"]):
        seconds = {}
        for setup in args.runs:
            seconds[setup], page_ms = measure(setup, args.rows, flags)
            pages.append(page_ms)
        if len(seconds) == 2:
            ratios.append(seconds["shared"] / seconds["embedded"])
    if ratios:
        print(f"\nPostgreSQL takes {ratios[0]:.2f} times SQLite's time, and {ratios[1]:.2f} with --approve.")
    return max(ratios, default=0) > MAX_RATIO or max(pages) > MAX_PAGE_MS


if __name__ == "__main__":
    sys.exit(main())
