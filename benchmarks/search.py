"""How long readers wait: whole requests to `gleanery web`, one at a time. No answer is cached.

    python benchmarks/search.py [drill] [text] [embedded] [shared] [--keep DIR] [--rounds 24]

drill   5,000 public records and then 50,000, with thumbnails, among a tenth as many drafts
text    1,000,000 pages, each captured three times, of prose from Debian's python3.11-doc and postgresql-doc-15

`embedded` is SQLite; `shared` starts PostgreSQL and Redis. CPU time includes the database's. Needs Linux.
Exits with 1 if a target is missed.
"""

import html
import random
import re
import statistics
import subprocess
import sys
import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import costs
from benchmarks.setups import SETUPS, inside, installation, parser_for
from tests.support.archive import Archive

# By size, the most milliseconds at the 95th percentile
TARGETS = {"drill": {5_000: 60, 50_000: 250}, "text": {1_000_000: 300}}
CHART_TARGET = 2000  # reported, but not required
LABELS = {"drill": "Drill of {:,} records", "text": "Full text of {:,} pages"}
WARMING = ["/collections/", "/collections/vote/?type=candidate", "/search/?q=zip"]

chance = random.Random()
Asker = Callable[[str, str], str]


class Timer:
    def __init__(self, archive: Archive) -> None:
        self.url = archive.url
        self.times: dict[str, list[float]] = defaultdict(list)
        self.cpu: dict[str, list[float]] = defaultdict(list)
        for path in 6 * WARMING:  # each process loads its code and templates on its first requests
            with suppress(HTTPError):  # on a busy machine, loading a large index may use up a request's time
                self.ask("start", path)
        del self.times["start"], self.cpu["start"]

    def ask(self, kind: str, path: str) -> str:
        """Fetch a path, and note its time under a kind of request."""
        cpu, began = costs.cpu_seconds(), time.perf_counter()
        with urlopen(self.url + path, timeout=60) as reply:
            page = reply.read().decode()
        self.times[kind].append(1000 * (time.perf_counter() - began))
        self.cpu[kind].append(1000 * (costs.cpu_seconds() - cpu))
        return page

    def report(self, label: str, target: int) -> bool:
        every = [each for kind in self.times.values() for each in kind]
        result = statistics.quantiles(every, n=20)[-1]
        print(f"{label}: 95th percentile {result:.0f} ms (target {target}), of {len(every)} requests")
        cpu = statistics.quantiles([each for kind in self.cpu.values() for each in kind], n=20)[-1]
        print(f"  95th percentile of CPU time {cpu:.0f} ms")
        for kind, found in self.times.items():
            line = f"  {kind:24} median {statistics.median(found):4.0f}  slowest {max(found):4.0f}"
            print(f"{line}  mean CPU {statistics.mean(self.cpu[kind]):4.0f}  ({len(found)})", flush=True)
        return result <= target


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
            "operators": {"q": f"{words(1)} OR {words(1)} -{words(1)}"},
            "prefix": {"q": f"{words(1)[:5]}*"},
            "newest": {"q": words(1), "sort": "newest"},
            "one party": {"q": words(1), "by-party": "Green"},
            "type and date": {"q": words(1), "kind": "pdf", "since": "2026-02", "collection": "vote"},
            "one site": {"q": words(1), "site": chance.randint(2, 9)},
            "every PDF on a site": {"site": chance.randint(2, 9), "kind": "pdf", "since": "March 2026"},
        }.items():
            ask(kind, "/search/?" + urlencode(asked))


def measure(what: str, size: int, setup: str, options: Namespace) -> bool:
    kept = options.keep and options.keep.resolve() / f"{what}-{size}-{setup}"
    with installation(setup, kept, GLEANERY_COPY_BEFORE_UPGRADE="false") as archive:
        built = archive.folder / "built"
        call = "follow_upgrade()" if built.exists() else f"build({what!r}, {size})"
        command = [*archive.command, "shell", "-v0", "-c", f"import benchmarks.search_data as it; it.{call}"]
        subprocess.run(command, env=archive.environment, stdout=sys.stderr, check=True)  # `inside` has a time limit
        built.touch()
        chance.seed(2)  # both databases are asked the same
        timer = Timer(archive.serve("web"))
        if what == "drill":
            drill(timer.ask, options.rounds)
        else:
            text(timer.ask, inside(archive, "search_data", "print_prose()").splitlines(), options.rounds)
            charts = Timer(archive)
            for word in ("the", "table", "socket", "zip"):
                charts.ask("split by party", f"/search/chart/?q={word}&split=by-party")
            charts.report(f"Charts, {setup}", CHART_TARGET)
        return timer.report(f"{LABELS[what].format(size)}, {setup}", TARGETS[what][size])


def main() -> int:
    parser = parser_for(__doc__, [*TARGETS, *SETUPS])
    parser.add_argument("--rounds", type=int, default=24)
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="build the archives here, unless they are here already"
    )
    options = parser.parse_args()
    searches, setups = ([name for name in names if name in options.runs] or names for names in (TARGETS, SETUPS))
    met = [measure(what, size, setup, options) for what in searches for size in TARGETS[what] for setup in setups]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
