"""Reading a WASAPI server's list of files, however it pages."""

import json
import re
from base64 import b32decode
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.imports.names import is_archive_name
from acquisition.pulls.server import PullError, Server, is_same_server, pause_before
from core.text import one_line, printable, some_of
from crawler.urls import host_of, resolve

PAGE_SIZE = 500
MAX_PAGE_BYTES = 50_000_000
MAX_FILES = 500_000
MAX_LOCATIONS = 10
MAX_IDLE_PAGES = 3  # in a row that bring no new file

_HEX_DIGITS = {"sha256": 64, "sha1": 40, "md5": 32}  # the strongest first
_ARCHIVE_TYPE = re.compile(r"(w?arc|wacz)(\.gz|\.zst)?")
_LABELLED = re.compile(r"([\w-]+)\s*[:=]\s*([\w=]+)")


class RemoteFile(NamedTuple):
    name: str
    size: int | None
    checksums: dict[str, str]  # in hex, the strongest first
    locations: list[str]
    collection: str
    crawl: str
    crawl_time: str

    @property
    def checksum(self) -> str:
        return next((f"{kind}:{value}" for kind, value in self.checksums.items()), "")


@dataclass
class FileList:
    files: list[RemoteFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # oddities that cost nothing
    fault: PullError | None = None  # why files may be lacking


def list_files(server: Server) -> FileList:
    """Return the web archive files that a server lists. Raises PullError if there is no list to work from."""
    reader = _ListReader(server)
    try:
        reader.read()
    except PullError as error:
        if not reader.result.files:
            raise
        message = _("The list of files may be incomplete. %s") % error
        reader.result.fault = PullError(message, passing=error.passing)
    found = reader.result
    collections = sorted({file.collection for file in found.files} - {""})
    if len(collections) > 1 and not reader.wanted:
        raise PullError(
            _("The server has several collections. Choose one of these numbers: %s.") % some_of(collections)
        )
    if not found.files:
        raise PullError(_("The server lists no web archive files. Check the collection's number and the login."))
    # A revisit then comes after its original.
    found.files.sort(key=lambda file: file.crawl_time)
    return found


class _ListReader:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._seen: set[tuple[str, str]] = set()
        self._unnamed = 0
        self._others = 0
        self.wanted = set(parse_qs(urlsplit(server.url).query).get("collection", ()))
        self.result = FileList()

    def read(self) -> None:
        url = f"{self._server.url}{'&' if '?' in self._server.url else '?'}page_size={PAGE_SIZE}"
        visited = set()
        idle_pages = 0
        is_loop = False
        while url and not is_loop:
            visited.add(url)
            page = self._page(url)
            before = len(self._seen)
            for entry in page["files"]:
                self._take(entry)
            if len(self._seen) > MAX_FILES:
                raise PullError(_("The server lists over %s files. Pull a year at a time.") % f"{MAX_FILES:,}")
            idle_pages = idle_pages + 1 if len(self._seen) == before else 0
            url = self._next(url, page.get("next"))
            is_loop = bool(url) and (url in visited or idle_pages >= MAX_IDLE_PAGES)
        if isinstance(note := page.get("note"), str):  # as another Gleanery gives
            self.result.notes.append(_("The server says: %s") % printable(note[:300]))
        self._conclude(_number(page.get("count")), is_loop=is_loop)

    def _conclude(self, stated: int | None, *, is_loop: bool) -> None:
        if self._others:
            text = ngettext(
                "%d listed file is no web archive file of this collection, and is left out.",
                "%d listed files are no web archive files of this collection, and are left out.",
                self._others,
            )
            self.result.notes.append(text % self._others)
        if self._unnamed:
            raise PullError(_("Some of its entries name no file (%d).") % self._unnamed)
        counts = {"stated": stated, "found": len(self._seen)}
        if is_loop and stated != len(self._seen):
            raise PullError(
                ngettext(
                    "Its pages go round in a circle after %(found)d file.",
                    "Its pages go round in a circle after %(found)d files.",
                    len(self._seen),
                )
                % counts
            )
        if stated is not None and stated > len(self._seen):
            raise PullError(_("The server gives the number of its files as %(stated)d, but lists %(found)d.") % counts)
        if is_loop:
            self.result.notes.append(_("The server's pages go round in a circle, but all its files were listed."))
        elif stated is not None and stated < len(self._seen):
            self.result.notes.append(
                _("The server gives the number of its files as %(stated)d, but lists %(found)d.") % counts
            )

    def _page(self, url: str) -> dict[str, Any]:
        try_number = 1
        while True:
            try:
                return self._fetch_page(url)
            except PullError as error:
                try_number += 1
                pause_before(try_number, error)

    def _fetch_page(self, url: str) -> dict[str, Any]:
        exchange = self._server.get(url, {"Accept": "application/json"}, MAX_PAGE_BYTES)
        with exchange.body:
            if exchange.truncated in ("time", "disconnect"):
                raise PullError(_("%s stalled or broke off while it sent its list.") % host_of(url), passing=True)
            try:
                page = json.loads(exchange.content(MAX_PAGE_BYTES))
            except (ValueError, RecursionError):
                page = None
        if not isinstance(page, dict) or not isinstance(page.get("files"), list):
            message = _("%s did not answer with a WASAPI list of files. Check the address and the login.")
            raise PullError(message % host_of(url))
        return page

    def _next(self, url: str, reference: Any) -> str:
        """Return the next page's address. One on another host is asked of this server: a proxy may misname it."""
        if not reference:
            return ""
        target = resolve(url, reference) if isinstance(reference, str) and reference.isprintable() else None
        if not target:
            raise PullError(_("The server's link to its next page is no web address."))
        if is_same_server(self._server.url, target):
            return target
        note = _("The server's pages lead to %s. They were read from the server itself.") % host_of(target)
        if host_of(target) != host_of(url) and note not in self.result.notes:
            self.result.notes.append(note)
        return f"{url.partition('?')[0]}?{target.partition('?')[2]}"

    def _take(self, entry: Any) -> None:
        file = parse_entry(entry, self._server.url)
        if not file:
            self._unnamed += 1
        elif (file.name, file.checksum) not in self._seen:
            self._seen.add((file.name, file.checksum))
            if _is_archive(entry, file.name) and self._is_wanted(file):
                self.result.files.append(file)
            else:
                self._others += 1

    def _is_wanted(self, file: RemoteFile) -> bool:
        """Return False for another collection's file, which a server that ignores the query would list."""
        is_comparable = all(number.isdecimal() for number in (*self.wanted, file.collection))
        return not self.wanted or not is_comparable or file.collection in self.wanted


def parse_entry(entry: Any, base: str) -> RemoteFile | None:
    """Return what can be used of a list's entry, or None if it names no file."""
    if not isinstance(entry, dict) or not _text(entry.get("filename")):
        return None
    given = entry.get("locations")
    references = [each for each in (given if isinstance(given, list) else [given]) if isinstance(each, str)]
    locations = (resolve(base, each) for each in references if each and each.isprintable())
    return RemoteFile(
        name=_text(entry["filename"])[-500:],
        size=_number(entry.get("size")),
        checksums=_checksums(entry.get("checksums") or entry.get("checksum")),
        locations=list(dict.fromkeys(filter(None, locations)))[:MAX_LOCATIONS],
        collection=_text(entry.get("collection"))[:100],
        crawl=_text(entry.get("crawl"))[:100],
        crawl_time=_text(entry.get("crawl-time"))[:40],
    )


def _is_archive(entry: dict[str, Any], name: str) -> bool:
    """Return False for what is derived from an archive, such as Archive-It's CDX and WAT files."""
    filetype = _text(entry.get("filetype")).lower()
    return bool(_ARCHIVE_TYPE.fullmatch(filetype) if filetype else is_archive_name(name))


def _checksums(given: Any) -> dict[str, str]:
    """Read an object of checksums, or the text or list of “sha1:…” that the first version of WASAPI had.

    One that is malformed is kept, so that it fails and is not taken for none.
    """
    pairs = given.items() if isinstance(given, dict) else _LABELLED.findall(str(given)[:1000])
    named = {kind.lower().replace("-", ""): _text(value)[:70] for kind, value in pairs}
    return {kind: _in_hex(kind, named[kind]) for kind in _HEX_DIGITS if named.get(kind)}


def _in_hex(kind: str, value: str) -> str:
    value = value.lower().removeprefix(f"{kind}:")
    if kind == "sha1" and re.fullmatch(r"[a-z2-7]{32}", value):
        return b32decode(value.upper()).hex()
    return value[: _HEX_DIGITS[kind] + 1]


def _text(value: Any) -> str:
    return "".join(filter(str.isprintable, one_line(str(value)))) if isinstance(value, str | int) else ""


def _number(value: Any) -> int | None:
    text = _text(value)
    return int(text) if re.fullmatch(r"[0-9]{1,15}", text) else None
