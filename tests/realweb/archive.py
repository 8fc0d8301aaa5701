"""Capturing a site and replaying it with the `gleanery` command, as a curator would."""

import contextlib
import csv
import os
import shlex
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.realweb.programs import ends_within, process, run, succeeds
from tests.realweb.servers import wait_for

PORT = 8601
COLLECTION = ("--collection", "realweb")


@dataclass
class Verdict:
    """What quality assurance says of a capture."""

    completeness: float | None  # none if the capture failed
    findings: list[str]

    @property
    def is_complete(self) -> bool:
        """Return whether a curator would see a full score, or nothing to look into."""
        if self.completeness is None:
            return False
        return self.completeness == 1 or set(self.findings) <= {"few-files"}  # every small site has few files

    def __str__(self) -> str:
        if self.completeness is None:
            return "nothing: the capture failed, or was imported and not checked"
        findings = ", ".join(self.findings) or "no findings"
        return f"{'complete' if self.is_complete else 'incomplete'} ({self.completeness:.2%}; {findings})"


@dataclass
class Archive:
    gleanery: str
    folder: Path  # holds the data folder and the exports

    @property
    def environment(self) -> dict[str, str]:
        # Settings of a real archive in the caller's environment must not reach this one.
        kept = {name: value for name, value in os.environ.items() if not _is_setting(name)}
        return kept | {"GLEANERY_DATA": str(self.folder / "data"), "GLEANERY_ALLOW_NETWORKS": "127.0.0.0/8"}

    def create(self) -> None:
        self._run("create_collection", "realweb", "--policy", "open")

    def copy(self, folder: Path) -> "Archive":
        shutil.copytree(self.folder, folder)
        return Archive(self.gleanery, folder)

    def add_site(self, name: str, seed: str) -> None:
        seeds = self.folder / "seeds.csv"
        with seeds.open("w", newline="") as file:
            csv.writer(file).writerows([("Name", "URL"), (name, seed)])
        self._run("import_seeds", seeds, *COLLECTION, "--approve")

    def shell(self, code: str) -> None:
        self._run("shell", "-c", code)

    def capture(self, seconds: float) -> bool:
        """Capture with the default settings but no pause, and return whether that ended in time."""
        return ends_within(seconds, self.gleanery, "capture", *COLLECTION, "--delay", "0", env=self.environment)

    def import_crawl(self, crawler: str, seed: str, seconds: float) -> bool:
        """Run a crawler's command and import its WARC files. Return whether it ended in time."""
        out = self.folder / "crawl"
        out.mkdir()
        ended = ends_within(seconds, *shlex.split(crawler.format(seed=seed, out=out)), env=self.environment)
        succeeds(self.gleanery, "import_warcs", *out.rglob("*.warc.gz"), *COLLECTION, env=self.environment)
        return ended

    def request_count(self) -> int:
        return len(self._export("cdxj", "index.cdxj"))

    def verdict(self) -> Verdict:
        rows = list(csv.DictReader(self._export("qa", "qa.csv")))
        if not rows or not rows[-1]["completeness"]:
            return Verdict(None, [])
        findings = [code for code in rows[-1]["findings"].split(";") if code]
        return Verdict(float(rows[-1]["completeness"]), findings)

    @contextlib.contextmanager
    def replay(self) -> Iterator[str]:
        """Publish the site and serve the archive. Yield what comes before an archived page's address."""
        self._run("publish", *COLLECTION)
        with process(self.gleanery, "web", "--port", PORT, env=self.environment):
            wait_for(f"http://127.0.0.1:{PORT}/")
            yield f"http://127.0.0.1:{PORT}/web/{time.strftime('%Y%m%d%H%M%S', time.gmtime())}/"

    def _export(self, kind: str, name: str) -> list[str]:
        self._run("export", kind, *COLLECTION, "--out", self.folder / name)
        return (self.folder / name).read_text(encoding="utf-8-sig").splitlines()

    def _run(self, *words: object) -> None:
        run(self.gleanery, *words, env=self.environment)


def _is_setting(name: str) -> bool:
    if name in ("GLEANERY_BROWSERS", "GLEANERY_CHROMIUM"):
        return False
    return name.startswith("GLEANERY_") or name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "IMAP_URL")
