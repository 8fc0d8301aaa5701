"""The two set-ups, for a benchmark to run in. The shared one gets PostgreSQL and Redis servers of its own."""

import argparse
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path

from tests.support import servers
from tests.support.archive import Archive
from tests.support.needs import ROOT

SETUPS = ("embedded", "shared")


def parser_for(description: str | None, runs: Sequence[str] = SETUPS) -> argparse.ArgumentParser:
    """Its `runs` are those that the command line names, or else all."""

    def known(name: str) -> str:
        if name not in runs:
            raise argparse.ArgumentTypeError(f"choose among: {', '.join(runs)}")
        return name

    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="*", type=known, default=runs, metavar="|".join(runs), help="(default: all)")
    return parser


@contextmanager
def installation(setup: str, folder: Path | None = None, **environment: str) -> Iterator[Archive]:
    """An archive whose commands can import the benchmarks. In a `folder` it stays, with its database, for next time."""
    with ExitStack() as stack:
        kept, folder = folder, folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        if setup == "shared":
            environment["DATABASE_URL"] = stack.enter_context(servers.postgresql(kept and kept / "postgresql")).url()
            environment["REDIS_URL"] = stack.enter_context(servers.redis())
        archive = Archive(folder, PYTHONPATH=str(ROOT), **environment)
        try:
            yield archive
        finally:
            with redirect_stdout(sys.stderr):  # its processes' log is no part of the figures
                archive.__exit__()


def inside(archive: Archive, module: str, call: str) -> str:
    """Call a function of a benchmark's module in the archive's own process, and return what it printed."""
    return archive.run("shell", "-v0", "-c", f"import benchmarks.{module} as it; it.{call}").stdout
