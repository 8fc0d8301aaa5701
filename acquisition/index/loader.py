"""Reading what a capture left in its folder into rows for the database. Nothing here writes to it."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.captures.sign_ins import MARKS
from acquisition.models import Capture, Resource, WarcFile
from acquisition.models.captures import attempt_folder
from acquisition.warc_files import closed_file
from acquisition.worker.claims import counts_of
from acquisition.worker.dedup import originals_of
from core.batches import batches
from core.text import printable
from crawler.index import Entry, read_index
from crawler.log import read_log
from crawler.outcome import SIGN_IN_FAILED, Outcome, Progress
from crawler.statuses import Status
from crawler.surt import url_key
from crawler.warc.checksums import Checksums, noted_checksums


class Load:
    """Builds a capture's unsaved rows. Call `files`, then `resources`, and then `results` for how it ends."""

    def __init__(self, capture: Capture, outcome: Outcome, progress: Progress) -> None:
        self.capture = capture
        self._outcome = outcome
        self._progress = progress
        self._entry_url = next((seed.final_url for seed in outcome.seeds if seed.captured), "")
        self._files: dict[str, WarcFile] = {}
        self._captured_at: datetime | None = None
        self._orphans = 0

    def files(self) -> list[WarcFile]:
        noted: dict[str, Checksums] = {}
        for attempt in range(1, self.capture.attempt + 1):  # a closed file is carried over under its own name
            noted |= noted_checksums(attempt_folder(self.capture.pk, attempt))
        for path in sorted(self.capture.folder.glob("*.warc.gz")):
            self._files[path.name] = closed_file(self.capture, path, noted.get(path.name))
        return list(self._files.values())

    def resources(self) -> Iterator[list[Resource]]:
        for entries in batches(read_index(self.capture.folder)):
            originals = originals_of(self.capture.site_id, [entry for entry in entries if entry.revisit])
            rows = [
                resource_from(entry, self.capture.pk, self._files[entry.filename], originals.get(entry))
                for entry in entries
                if not entry.revisit or entry in originals
            ]
            self._orphans += len(entries) - len(rows)
            self._captured_at = self._captured_at or next((row.at for row in rows if row.url == self._entry_url), None)
            yield rows

    def results(self) -> dict[str, Any]:
        without_seed = Capture.State.STOPPED if self.capture.stopped_early else Capture.State.FAILED
        has_seed = self._entry_url and (self._captured_at or not self._orphans)
        ending: dict[str, str] = {"state": Capture.State.FINISHED if has_seed else without_seed}
        is_proxys_fault = {seed.status for seed in self._outcome.seeds} == {Status.PROXY}
        if is_proxys_fault and not self.capture.stopped_early:  # a failure would be held against the site
            ending = {"state": Capture.State.STOPPED, "halt": Capture.Halt.PROXY}
        return {
            **ending,
            "entry_url": self._entry_url,
            "captured_at": self._captured_at,
            "message": printable("\n".join(filter(None, self._remarks()))),
            "has_renderings": holds_renderings(self.capture.folder),
            **counts_of(self._progress),
            **(MARKS if self._outcome.sign_in else {}),  # a restored database may be older than the folder
        }

    def _remarks(self) -> Iterator[str]:
        capture, outcome = self.capture, self._outcome
        is_cut_off = capture.stopped_early or outcome.interrupted
        for seed in outcome.seeds:
            text = seed.problem or seed.note
            if text and (seed.status or not is_cut_off):
                yield f"{seed.url}: {text}" if len(outcome.seeds) > 1 else text
        if is_cut_off:
            stopped = ngettext("Stopped early, with %s URL left.", "Stopped early, with %s URLs left.", outcome.left)
            broke_off = ngettext("It broke off with %s URL left.", "It broke off with %s URLs left.", outcome.left)
            yield (stopped if capture.stopped_early else broke_off) % f"{outcome.left:,}"
            yield capture.message
        if self._orphans:
            text = ngettext(
                "%s unchanged URL is missing: the earlier capture that held it was deleted meanwhile.",
                "%s unchanged URLs are missing: the earlier capture that held them was deleted meanwhile.",
                self._orphans,
            )
            yield text % f"{self._orphans:,}"
            yield _("Capture the site again.")
        if not capture.is_test or outcome.limit == SIGN_IN_FAILED:  # a test is meant to reach the other limits
            yield outcome.problem


def holds_renderings(folder: Path) -> bool:
    """Return whether a browser rendered any page of the capture or patch in a folder."""
    return any("rendered" in line.annotations for line in read_log(folder, "rendered"))


def resource_from(entry: Entry, capture_id: int, file: WarcFile, original_id: int | None = None) -> Resource:
    return Resource(
        capture_id=capture_id,
        url=entry.url,
        key=url_key(entry.url),
        at=datetime.fromisoformat(entry.date),
        status=entry.status,
        mime=printable(entry.mime)[:100],
        redirect=entry.redirect,
        digest=entry.digest,
        size=entry.size,
        file=file,
        offset=entry.offset,
        length=entry.length,
        original_id=original_id,
        method=entry.method,
        request_digest=entry.request_digest,
    )
