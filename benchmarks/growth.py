"""What replay, the calendar, CDX and the periodic jobs cost on PostgreSQL, as the archive grows tenfold.

    python benchmarks/growth.py [--resources 1000000] [--keep DIR]

Builds two archives of 1,000 sites, with this many resources and with ten times as many. A capture has 100 resources,
and one site has 1,000 captures in both. A cost is the CPU time of Gleanery and PostgreSQL together, and the median of
seven tries; the two archives take turns. Before each round of jobs, one new capture ends. Needs Linux, PostgreSQL,
Redis and 8 GB of disk. Exits with 1 if anything costs over twice as much in the larger archive.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.setups import installation
from tests.support.archive import Archive

GROWTH = 10
MAX_RATIO = 2
TRIES = 7


def start(archive: Archive, call: str) -> subprocess.Popen[str]:
    command = [*archive.command, "shell", "-v0", "-c", f"import benchmarks.growth_archive as it; it.{call}"]
    return subprocess.Popen(command, env=archive.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def build(archive: Archive, resources: int) -> None:
    built = archive.folder / "built"
    if not built.exists():
        with start(archive, f"build({resources})") as builder:
            builder.communicate()
        if builder.returncode:
            sys.exit("The archive could not be built.")
        built.touch()


def one_round(measurer: subprocess.Popen[str]) -> dict[str, float]:
    assert measurer.stdin and measurer.stdout
    print(file=measurer.stdin, flush=True)
    return json.loads(measurer.stdout.readline() or sys.exit("The archive could not be measured."))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--resources", type=int, default=1_000_000, help="in the smaller archive; at least 200,000")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="build the archives here, unless they are here already"
    )
    options = parser.parse_args()
    sizes = (options.resources, options.resources * GROWTH)
    costs: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        measurers = {}
        for size in sizes:
            archive = stack.enter_context(installation("shared", options.keep and options.keep.resolve() / str(size)))
            build(archive, size)
            measurers[size] = stack.enter_context(start(archive, "measure()"))
            one_round(measurers[size])  # fills the caches
        for _ in range(TRIES):
            for size, measurer in measurers.items():
                for name, ms in one_round(measurer).items():
                    costs[name][size].append(ms)
    print(f"| Request or job | {sizes[0]:,} resources | {sizes[1]:,} | Ratio |\n|---|---|---|---|")
    ratios = []
    for name, by_size in costs.items():
        small, large = (statistics.median(by_size[size]) for size in sizes)
        ratios.append(large / small)
        print(f"| {name} | {small:,.1f} ms | {large:,.1f} ms | {large / small:.2f} |")
    print(f"\nThe highest of {len(ratios)} ratios is {max(ratios):.2f}.")
    return max(ratios) > MAX_RATIO


if __name__ == "__main__":
    sys.exit(main())
