"""This machine: its browser and its clock."""

import subprocess
from collections.abc import Iterator
from contextlib import suppress

from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Max
from django.utils import timezone

from acquisition.models import Worker
from acquisition.worker.presence import browser_problems
from archive_site.doctor.findings import Examination, Finding, note, ok, problem
from crawler.browser import chromium, installation

MAX_CLOCK_SECONDS = 10  # a worker that has been silent for 15 counts as gone
_SET_THE_CLOCK = (
    "Captures are dated by it, and sign-ins depend on it. Have NTP set it, and every server's: "
    "timedatectl set-ntp true."
)


def check_browser(examination: Examination) -> Iterator[Finding]:
    missing = installation.try_browsers()
    if not missing:
        yield ok(f"{chromium.program()} starts.")
    else:
        yield problem(missing) if chromium.max_browsers() else note(missing)
    if examination.has_tables and not missing:  # a service may be barred from what this command can do
        yield from (problem(f"A crawl worker reports: {text}") for text in browser_problems())


def check_clock(examination: Examination) -> Iterator[Finding]:
    """Compare the clock with those that earlier checks have seen, and with the times in the archive."""
    leads = examination.clock_leads
    faults = [
        f"{abs(lead):,.0f} seconds {'ahead of' if lead > 0 else 'behind'} that of {name}"
        for name, lead in leads.items()
        if abs(lead) > MAX_CLOCK_SECONDS
    ]
    if examination.has_tables and _seconds_behind_archive() > MAX_CLOCK_SECONDS:
        faults.append("behind times that the archive has already recorded")
    now = f"{timezone.localtime():%Y-%m-%d %H:%M %Z}"
    synchronised = _is_synchronised()
    if faults:
        yield problem(f"This machine's clock ({now}) is {', and '.join(faults)}. {_SET_THE_CLOCK}")
    elif synchronised == "no":
        yield problem(f"No time server keeps this machine's clock ({now}) right. {_SET_THE_CLOCK}")
    elif synchronised == "yes":
        yield ok(f"It is {now}, and a time server keeps the clock right.")
    else:
        agrees = f" It agrees with these servers: {', '.join(leads)}." if leads else ""
        yield note(f"It is {now} here.{agrees} This system does not say whether NTP sets its clock, so check that.")


def _seconds_behind_archive() -> float:
    now = timezone.now()
    upgraded = MigrationRecorder.Migration.objects.aggregate(at=Max("applied"))["at"]
    seen = Worker.objects.aggregate(at=Max("seen_at"))["at"]
    return (max(upgraded or now, seen or now) - now).total_seconds()


def _is_synchronised() -> str:
    """Return what systemd says: "yes", "no", or nothing in a container."""
    with suppress(OSError, subprocess.TimeoutExpired):
        command = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
        return subprocess.run(command, capture_output=True, text=True, timeout=10).stdout.strip()
    return ""
