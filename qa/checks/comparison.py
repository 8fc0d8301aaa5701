"""Comparing two captures of a site."""

from difflib import SequenceMatcher
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from django.db import models
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from acquisition.content import may_be_rendered
from acquisition.models import Capture, Resource
from crawler.content.differences import are_alike, reworded, words_of
from qa.checks.text import HTML_TYPES, read_page

MAX_LINES = 3000  # of each side of a text diff, whose time grows with their square at worst
MAX_WORDS = 400  # of a changed passage in which single words are marked
CONTEXT = 2


class Change(models.TextChoices):
    NEW = "new", _("New")
    CHANGED = "changed", _("Changed")
    MISSING = "missing", _("Missing")
    UNCHANGED = "unchanged", _("Unchanged")


class FileType(models.TextChoices):
    HTML = "html", _("Pages")
    PDF = "pdf", _("PDF")
    IMAGE = "image", _("Images")
    VIDEO = "video", _("Video")
    AUDIO = "audio", _("Sound")
    OFFICE = "office", _("Office documents")
    COMPRESSED = "compressed", _("Compressed files")
    CODE = "code", _("Stylesheets and scripts")
    OTHER = "other", _("Other")


_MARKS = {
    FileType.HTML: ("html",),
    FileType.PDF: ("pdf",),
    FileType.IMAGE: ("image/",),
    FileType.VIDEO: ("video/",),
    FileType.AUDIO: ("audio/",),
    FileType.OFFICE: ("msword", "ms-excel", "ms-powerpoint", "officedocument", "opendocument", "rtf", "csv"),
    FileType.COMPRESSED: ("zip", "x-tar", "compress", "rar", "x-xz"),
    FileType.CODE: ("css", "script"),
}

# A line of a text diff, in runs that are "same", "old" or "new". An empty one stands for lines that are left out.
Passage = list[tuple[str, str]]
_File = tuple[str, str, int, str]  # URL, type, size, digest


class Difference(NamedTuple):
    url: str
    mime: str
    old_size: int | None
    new_size: int | None
    old_url: str = ""  # which may differ in its scheme or "www."

    @property
    def size(self) -> int:
        return (self.old_size if self.new_size is None else self.new_size) or 0

    @property
    def has_text(self) -> bool:
        return has_text(self.mime)


@cache
def type_of(mime: str) -> FileType:
    return next((kind for kind, marks in _MARKS.items() if any(mark in mime for mark in marks)), FileType.OTHER)


def has_text(mime: str) -> bool:
    return mime.startswith("text/") or mime.endswith(("xml", "json", "script"))


def compare(old: Capture, new: Capture, file_type: str = "", text: str = "") -> dict[str, list[Difference]]:
    """Group the files of two captures by `Change`. A file has changed if any byte of it has."""
    before, after = (_files(capture, file_type, text.strip().lower()) for capture in (old, new))
    found: dict[str, list[Difference]] = {change: [] for change in Change}
    added, changed, gone, same = found.values()
    for address, (url, mime, size, digest) in after.items():
        if was := before.pop(address, None):
            (same if was[3] == digest else changed).append(Difference(url, mime, was[2], size, was[0]))
        else:
            added.append(Difference(url, mime, None, size))
    gone += [Difference(url, mime, size, None, url) for url, mime, size, _digest in before.values()]
    return found


def obtained(resources: QuerySet[Resource]) -> QuerySet[Resource]:
    return resources.filter(status__range=(200, 299), method="GET", is_orphan=False)


def _files(capture: Capture, file_type: str, text: str) -> dict[str, _File]:
    """Return the files by address without scheme and "www.", so that a move to https does not make them all new."""
    rows = obtained(capture.resources.all()).order_by("pk").values_list("url", "mime", "size", "digest")
    return {
        row[0].partition("//")[2].removeprefix("www."): row
        for row in rows
        if (not text or text in row[0].lower()) and (not file_type or type_of(row[1]) == file_type)
    }


def text_diff(old: Resource, new: Resource) -> tuple[list[Passage], bool]:
    """Return the changes that a reader would see, and whether only the start was compared. May raise OSError."""
    both_rendered = may_be_rendered(old.capture) and may_be_rendered(new.capture)
    before, after = _lines(old, both_rendered), _lines(new, both_rendered)
    passages: list[Passage] = []
    for group in SequenceMatcher(None, before[:MAX_LINES], after[:MAX_LINES]).get_grouped_opcodes(CONTEXT):
        if passages:
            passages.append([])
        for tag, i, j, k, m in group:
            if tag == "equal":
                passages += ([("same", line)] for line in before[i:j])
            else:
                for old_line, new_line in zip_longest(before[i:j], after[k:m], fillvalue=""):
                    passages += _reworded(old_line, new_line)
    return passages, max(len(before), len(after)) > MAX_LINES


def _lines(resource: Resource, maybe_rendered: bool) -> list[str]:
    page = read_page(resource, maybe_rendered=maybe_rendered)
    return [page.title, *page.lines] if resource.mime in HTML_TYPES else page.markup.splitlines()


def _reworded(old: str, new: str) -> list[Passage]:
    if max(len(words_of(old)), len(words_of(new))) > MAX_WORDS or not are_alike(old, new):
        return [[run] for run in (("old", old), ("new", new)) if run[1]]
    return [[*reworded(old, new)]]
