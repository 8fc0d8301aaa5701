"""What datasets cost as a collection grows.

    python benchmarks/datasets.py [embedded] [shared] [--captures 2 6] [--keep DIR]

Twenty sites of 250 pages are captured again and again, and each time a third of the pages are rewritten. Half of the
sites have the crawler's list of links, and half have none, as if imported. At each number of captures, it prints the
CPU time of the worker's part and of each export, with the database's, and the command's peak memory. That includes
what SQLite has mapped of its file. Needs Linux.
"""

import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import costs
from benchmarks.setups import installation, parser_for
from benchmarks.small_files import MEASURE
from tests.support.archive import Archive

PAGES = 5000  # in each round of captures
EXPORTS = ("text.csv", "text.parquet", "links.csv", "changes.csv")


def measure(archive: Archive, label: str, *arguments: str) -> None:
    before = costs.cpu_seconds()
    command = [sys.executable, "-c", MEASURE, *archive.command, *arguments]
    printed = subprocess.run(command, env=archive.environment, capture_output=True, text=True, check=True).stdout
    _seconds, peak, *said = printed.split()
    print(
        f"| {label} | {costs.cpu_seconds() - before:.1f} s | {float(peak):.0f} MB | {' '.join(said)[-200:]} |",
        flush=True,
    )


def call(archive: Archive, label: str, code: str) -> None:
    measure(archive, label, "shell", "-v0", "-c", f"import benchmarks.datasets_data as it; it.{code}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--captures", type=int, nargs="+", default=[2, 6], help="of each site")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the archives here, or add to those that are")
    options = parser.parse_args()
    for setup in options.runs:
        with installation(setup, options.keep and options.keep.resolve() / setup) as archive:
            archive.evaluate("0")
            print(f"\n| {setup} | CPU | Peak memory | Said |\n|---|---|---|---|")
            call(archive, "Starting a command", "__name__")
            for captures in options.captures:
                size = f"{captures * PAGES:,} captured pages"
                call(archive, f"{size}: made up", f"add_captures({captures})")
                call(archive, f"{size}: the new ones indexed", "index_all()")
                call(archive, f"{size}: the new ones compared", "catch_up()")
                for name in EXPORTS:
                    out = str(archive.folder / name)
                    measure(archive, f"{size}: {name}", "export", Path(name).stem, "--collection", "vote", "--out", out)


if __name__ == "__main__":
    main()
