"""Which crawl job a file is of, by what it says of itself."""

import hashlib
import re
from datetime import timedelta
from typing import NamedTuple

from django.utils.translation import gettext as _

from core.text import printable
from crawler.warc.reader import Aside

# How long a job may be silent, and still be the same job.
FOR_A_NUMBER = timedelta(days=60)  # which only another service can use again
FOR_A_NAME = timedelta(days=6)  # which a weekly job has again in each run
FOR_A_RECORDER = timedelta(hours=12)  # which may keep its name from one day's job to the next

_ARCHIVE_IT = re.compile(r"ARCHIVEIT-\d+-(?:.*-)?JOB(\d+)-", re.IGNORECASE)
_JOB_ID = re.compile(r"\bjobId=(\d+)")
_GLEANERY = re.compile(r"\bgleanery-(\d+)-")
_BROWSERTRIX = re.compile(r"(.+?-.+?)-(?:text-|screenshots-)?\d{17,20}(?:-\d+)?\.warc")
_HERITRIX = re.compile(r"(.*?)-\d{14,17}-(?:([a-z0-9]{8})-)?(\d{5,6})(?!\d)(.*?)\.w?arc")  # and warcprox
_NUMBERED = re.compile(r"(.*)[-_](\d{5,6})(?:-[^.]*)?\.w?arc")
_UNIQUE = re.compile(r"[0-9a-f]{12}|[0-9a-f]{8}-[0-9a-f]{4}-")  # it holds a time, a container's id or a UUID
_BY_HAND = re.compile("liveweb|webrecorder platform|pywb")  # their isPartOf is a collection, which goes on for years


class Job(NamedTuple):
    key: str
    label: str  # for people
    patience: timedelta
    serial: int | None = None  # the file's number, where that starts again with each run of a job of this name
    writer: str = ""  # the machine that counts them


def job_of(info: Aside | None, name: str, crawl_number: str, package: tuple[str, str] | None) -> Job | None:
    """Return the job of the records that follow a warcinfo record, or None if nothing tells.

    `name` is their file's, and `package` the identity and name of the WACZ that held it.
    """
    fields = _fields(info.content) if info else {}
    own_name = printable(info.target if info and info.target else name).rpartition("/")[2][:250]
    number = _ARCHIVE_IT.search(own_name) or _ARCHIVE_IT.search(name) or _JOB_ID.search(fields.get("description", ""))
    if crawl_number or number:
        crawl_number = crawl_number or (number[1][:100] if number else "")
        return Job(f"crawl {crawl_number}", _("job %s") % crawl_number, FOR_A_NUMBER)
    if job := _by_tool(fields, own_name):
        return job
    if package:
        return Job(f"package {package[0]}", package[1], FOR_A_NAME)
    return _by_file_name(own_name)


def run_of(files: set[tuple], own: tuple) -> list[tuple]:
    """Return in order those of a job's files that are of `own`'s run. Each is its opening time and its number."""
    run: list[tuple] = []
    for file in sorted({*files, own}):
        if run and file[1] <= run[-1][1]:  # the numbers start again
            if own in run:
                break
            run = []
        run.append(file)
    return run


def _by_tool(fields: dict[str, str], name: str) -> Job | None:
    software = fields.get("software", "").lower()
    part_of = fields.get("ispartof", "")[:250]
    host = fields.get("hostname", "")[:250]
    numbered = _NUMBERED.match(name)
    of_heritrix = _HERITRIX.match(name)
    serial = int(of_heritrix[3]) if of_heritrix else int(numbered[2]) if numbered else None
    if software.startswith("gleanery") and (capture := _GLEANERY.search(name)):
        return Job(f"gleanery {capture[1]}", _("Gleanery's capture %s") % capture[1], FOR_A_NUMBER)
    if "browsertrix" in software and (crawl := _BROWSERTRIX.match(name)):
        return Job(f"browsertrix {crawl[1]}", crawl[1], FOR_A_NUMBER if _UNIQUE.search(crawl[1]) else FOR_A_RECORDER)
    if part_of and not _BY_HAND.search(software):
        if _UNIQUE.search(part_of):
            return Job(f"part of {part_of}", part_of, FOR_A_NUMBER)
        return Job(f"part of {part_of}", part_of, FOR_A_NAME, serial, host)
    if software.startswith(("wget", "wpull", "gnu wget")):
        stem = numbered[1] if numbered else name
        arguments = fields.get("wget-arguments") or fields.get("wpull-arguments", "")
        command = hashlib.sha256(f"{stem} {arguments}".encode()).hexdigest()  # it may hold a password
        return Job(f"wget {command}", _("wget's run %s") % stem, FOR_A_NAME, serial or 0)
    return None


def _by_file_name(name: str) -> Job | None:
    """Return the job in a name such as Heritrix and warcprox give: a prefix, a time, a number, and the process."""
    parts = _HERITRIX.match(name)
    if not parts:
        return None
    prefix, token, serial, rest = parts.groups("")
    return Job(f"files {prefix} {token}{rest}", f"{prefix}-…-{token}{rest.lstrip('-')}", FOR_A_RECORDER, int(serial))


def _fields(content: bytes) -> dict[str, str]:
    pairs = (line.partition(":") for line in content.decode(errors="replace").splitlines())
    return {name.strip().lower(): printable(value).strip() for name, _colon, value in pairs}
