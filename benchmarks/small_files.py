"""Small mails, archives and workbooks that would cost minutes or gigabytes without our limits.

    python benchmarks/small_files.py [mail] [archives] [workbooks]

Gives each file to the command that reads it, and prints the CPU time and the peak memory, its own processes included.
The first row of each kind is a plain file, for comparison. Exits with 1 if a target is missed.
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.setups import inside, installation, parser_for
from tests.support.archive import Archive

MAX_MB = 300
MAX_SECONDS = 8
COMMANDS = {
    "mail": ["read_mail"],
    "archives": ["import_warcs", "--collection", "e"],
    "workbooks": ["import_seeds", "--collection", "e"],
}
# A process inherits its parent's peak, so a small one starts the command.
MEASURE = """
import resource, subprocess, sys
said = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), *said.split())
"""


def write_files(kind: str, folder: str) -> None:
    """Write the files of one kind. It runs inside the archive, because the tests' helpers need Django."""
    from tests.support import small_files as files

    cases: dict[str, Callable[[], bytes]]
    if kind == "mail":
        cases = {"plain": lambda: files.SENDER + b"\nNo.", **files.UNREAD_MAIL, **files.READ_MAIL}
    elif kind == "archives":
        cases = {"plain": partial(files.zeros, files.MB)}
        for makers, size in ((files.LONG_HEADS, 100), (files.GROWN, 500), (files.TOO_MANY_LINES, 100)):
            cases |= {name: partial(make, size * files.MB) for name, make in makers.items()}
        cases |= files.TOO_MANY_FILES
        cases["Zstandard within the limit"] = partial(files.GROWN["a Zstandard frame"], 190 * files.MB)
        cases["one long chunk within the limit"] = partial(files.GROWN["one long chunk"], 190 * files.MB)
    else:
        cases = {"plain": partial(files.ods_with, b"a.example", b"b.example")}
        cases |= {f"shared string of {size} MB": partial(files.shared_string, size * files.MB) for size in (49, 230)}
        cases |= {name: make for name, (make, _words) in files.WORKBOOKS.items()}
    for number, (name, make) in enumerate(cases.items()):
        Path(folder, f"{number:02d} {name}").write_bytes(make())


def measure(archive: Archive, command: list[str], path: Path) -> bool:
    """Print a row of the table, and return whether it meets the targets."""
    arguments = [sys.executable, "-c", MEASURE, *archive.command, *command, str(path)]
    printed = subprocess.run(arguments, env=archive.environment, capture_output=True, text=True, check=True).stdout
    seconds, peak, said = printed.replace(str(path), "file").strip().split(" ", 2)
    cost = f"{path.stat().st_size / 1000:,.0f} KB | {float(seconds):.1f} s | {float(peak):.0f} MB"
    print(f"| {command[0]}: {path.name[3:]} | {cost} | {said[:150]} |", flush=True)
    return float(seconds) <= MAX_SECONDS and float(peak) <= MAX_MB and "Traceback" not in said


def main() -> int:
    options = parser_for(__doc__, list(COMMANDS)).parse_args()
    print("| File | Size | CPU | Peak memory | Answer |\n|---|---|---|---|---|")
    results = []
    with installation("embedded") as archive:
        archive.run("create_collection", "e", "--template", "election")
        for kind in options.runs:
            with TemporaryDirectory() as folder:
                inside(archive, "small_files", f"write_files({kind!r}, {folder!r})")
                results += [measure(archive, COMMANDS[kind], path) for path in sorted(Path(folder).iterdir())]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
