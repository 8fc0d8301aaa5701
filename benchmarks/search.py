"""How long readers wait: whole requests to `gleanery web`, one at a time. Nothing is cached.

    python benchmarks/search.py drill    5,000 records and then 50,000
    python benchmarks/search.py text     100,000 pages, of prose from Debian's python3.11-doc and postgresql-doc-15

With DATABASE_URL, which must name an empty database, it measures PostgreSQL. Exits with 1 if a target is missed.
"""

import argparse
import html
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support.servers import free_port, is_listening

DRILL_TARGETS, TEXT_TARGET = {5_000: 60, 50_000: 250}, 300  # milliseconds, at the 95th percentile

chance = random.Random(2)
Asker = Callable[[str, str], str]


@contextmanager
def measuring(label: str, results: list[float]) -> Iterator[Asker]:
    """Gives a function that fetches a path, and notes its time under a kind of request."""
    from django.db import connection

    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum soon would
    port = free_port()
    times: dict[str, list[float]] = defaultdict(list)

    def ask(kind: str, path: str) -> str:
        began = time.perf_counter()
        with urlopen(f"http://localhost:{port}{path}", timeout=60) as reply:
            page = reply.read().decode()
        times[kind].append(1000 * (time.perf_counter() - began))
        return page

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["gleanery", "web", "--port", str(port)], **quiet) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.1)
            for path in 6 * ["/collections/", "/collections/vote/?type=candidate", "/search/?q=zip"]:
                ask("start", path)  # each process loads its code and templates on its first requests
            times.clear()
            yield ask
        finally:
            server.terminate()
    every = [each for kind in times.values() for each in kind]
    results.append(statistics.quantiles(every, n=20)[-1])
    print(f"{label}, {connection.vendor}: 95th percentile {results[-1]:.0f} ms, of {len(every)} requests")
    for kind, found in times.items():
        print(
            f"  {kind:24} median {statistics.median(found):4.0f}  slowest {max(found):4.0f}  ({len(found)})", flush=True
        )


def drill(ask: Asker, walks: int) -> None:
    """Readers who follow the pages' own links: facets, columns and pages, now and then with keywords."""

    def link(page: str, start: str, end: str) -> str:
        found = re.findall(r'href="(\?[^"#]*)"', page.partition(start)[2].partition(end)[0])
        return html.unescape(chance.choice(found)) if found else ""

    for walk in range(walks):
        path, where = ("/collections/", "across") if walk % 3 == 2 else ("/collections/vote/", "collection")
        page = ask(f"{where}: first step", path)
        if where == "collection":
            page = ask("collection: candidates", path + "?type=candidate")
        ask("sorted", path + link(page, "<thead>", "</thead>"))
        ask("another page", path + link(page, 'class="pager"', "</nav>"))
        query = ""
        for _ in range(2):
            query = link(page, 'class="facets"', "</nav>") or query
            page = ask(f"{where}: narrowed", path + query)
        ask("keywords", f"{path}{query if walk % 2 else '?'}&q={chance.choice(['green', 'ohio+senate', 'baro'])}")


def text(ask: Asker, prose: list[str], rounds: int) -> None:
    """Words are drawn from the pages as often as they occur, so most are common ones."""

    def words(count: int) -> str:
        while True:
            run = re.findall(r"[a-z]+", chance.choice(prose).lower())
            start = chance.randrange(max(len(run) - count, 1))
            if len(chosen := run[start : start + count]) == count and max(map(len, chosen)) > 3:
                return " ".join(chosen)

    for _ in range(rounds):
        for kind, asked in {
            "one word": {"q": words(1)},
            "two words": {"q": f"{words(1)} {words(1)}"},
            "four words": {"q": words(4)},
            "phrase": {"q": f'"{words(chance.choice([2, 3]))}"'},
            "in nearly every page": {"q": chance.choice(["the", "of the", "is", '"of the"'])},
            "a later page": {"q": words(1), "page": 5},
            "type and date": {"q": words(1), "kind": "pdf", "since": "2026-02", "collection": "vote"},
            "one site": {"q": words(1), "site": chance.randint(2, 9)},
            "every PDF on a site": {"site": chance.randint(2, 9), "kind": "pdf", "since": "March 2026"},
        }.items():
            ask(kind, "/search/?" + urlencode(asked))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["drill", "text"])
    parser.add_argument("--rounds", type=int, default=24)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GLEANERY_DATA"] = folder
        from archive_site.startup import bring_database_up_to_date, start_django

        start_django()
        bring_database_up_to_date()
        import search_data

        if search_data.Collection.objects.exists():
            parser.error("DATABASE_URL names a database that is in use.")
        collection, results, held = search_data.launched_collection(), [], 0
        if options.what == "text":
            search_data.add_pages(collection, 100_000, prose := search_data.paragraphs())
            with measuring("Full text of 100,000 pages", results) as ask:
                text(ask, prose, options.rounds)
            return int(results[0] > TEXT_TARGET)
        for size in DRILL_TARGETS:
            held += len(search_data.add_records(collection, size - held))
            with measuring(f"Drill of {size:,} records", results) as ask:
                drill(ask, options.rounds)
    return int(any(result > target for result, target in zip(results, DRILL_TARGETS.values(), strict=True)))


if __name__ == "__main__":
    sys.exit(main())
