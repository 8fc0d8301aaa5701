"""The single capture profile. Each record is read once; the sections that come later wait in temporary files."""

import re
from base64 import b32decode
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from lxml import etree

from acquisition.content import RecordReader, Reply
from acquisition.models import Capture
from catalog.records.languages import code_for_tag
from crawler.warc.reader import DamagedRecordError, Records
from preservation.mets import descriptions, premis
from preservation.mets.locations import Container, RecordLocations
from preservation.mets.markup import CLOSING, instant, opening, safe, section
from preservation.mets.technical import IMAGE_BYTES, is_image, is_text, mix, text_md
from preservation.packages.selection import ExportRow, Selection, rows_of
from preservation.structure.graph import HEAD_BYTES, Structure, said_by

PROFILE = "Web site: single capture"
SPOOL_BYTES = 1 << 20

_ALGORITHMS = {"sha1": ("SHA-1", 40), "sha256": ("SHA-256", 64), "sha512": ("SHA-512", 128), "md5": ("MD5", 32)}
_HEX = re.compile("[0-9a-fA-F]+")
_language = lru_cache(256)(code_for_tag)


def label_of(capture: Capture) -> str:
    return f"{capture.site}, {instant(capture.at)}"


def capture_mets(
    selection: Selection,
    capture: Capture,
    site_mods: etree._Element,
    locations: RecordLocations,
    scratch: Path | None = None,
    each_resource: Callable[[], None] = lambda: None,
) -> Iterator[str]:
    """Yield a capture's METS. `scratch` is a folder for the temporary files."""
    yield opening(f"capture-{capture.pk}", label_of(capture), "web site capture", PROFILE)
    yield section("dmdSec", "site", "MODS", descriptions.of_capture(site_mods, capture))
    folder = str(scratch) if scratch else None
    with ExitStack() as held:
        technical, files, history = (
            held.enter_context(SpooledTemporaryFile(SPOOL_BYTES, "w+", encoding="utf-8", dir=folder))
            for _each in range(3)
        )
        reader = held.enter_context(closing(RecordReader()))
        records = _CaptureReader(selection, capture, locations, reader, technical, files, history)
        yield from records.describe_pages(each_resource)
        yield '<mets:amdSec ID="administration">\n'
        yield from _replayed(technical)
        yield from _replayed(history)
        yield from records.provenance.sections()
        yield '</mets:amdSec>\n<mets:fileSec><mets:fileGrp USE="WARC">\n'
        yield from _replayed(files)
        yield "</mets:fileGrp></mets:fileSec>\n"
    yield from _struct_map(records.structure, selection.entry_url_of(capture))
    yield from _struct_link(records.structure)
    yield CLOSING


class _CaptureReader:
    def __init__(
        self,
        selection: Selection,
        capture: Capture,
        locations: RecordLocations,
        reader: RecordReader,
        technical: IO[str],
        files: IO[str],
        history: IO[str],
    ) -> None:
        self._selection, self._capture, self._locations, self._reader = selection, capture, locations, reader
        self._technical, self._files, self._history = technical, files, history
        self.structure, self.provenance = Structure(selection, capture), premis.Provenance(capture)
        self._texts: dict[str, str] = {}  # the ID of each textMD
        self._originals: set[int] = set()

    def describe_pages(self, each_resource: Callable[[], None]) -> Iterator[str]:
        """Yield the pages' dmdSecs, and fill the temporary files on the way."""
        for file_id, rows in groupby(rows_of(self._in_file_order()), lambda row: row.file_id):
            container, software = self._locations.container(file_id), self._software(file_id)
            self._begin(container)
            for row in rows:
                if row.capture_id != self._capture.pk:
                    self._file(row, "original", [])
                    continue
                reply = self._reader.reply(row.location, row.original_location, self._bytes_wanted(row))
                self.structure.read(row, reply)
                language = ""
                if row.pk in self.structure.pages:
                    said = said_by(reply)
                    language = _language(said.language)
                    mods = descriptions.of_page(row, said, language, reply.last_modified)
                    yield section("dmdSec", f"mods-{row.pk}", "MODS", mods)
                event = self.provenance.fetched(row, reply, container, software)
                use = "revisit" if self._selection.is_revisit(row) else "response"
                self._file(row, f"{use} {row.status}", [*self._technical_ids(row, reply, language), event])
                each_resource()
            self._files.write("</mets:file>\n")

    def _software(self, file_id: int) -> str:
        try:
            return self._reader.read_unindexed(file_id, 0, _software_in)
        except DamagedRecordError:
            return ""

    def _in_file_order(self) -> list[int]:
        """Return the ids of its own resources, and of the originals of its revisits."""
        positions = set()
        closed = self._selection.closed
        columns = ("file", "offset", "pk", "original__file", "original__offset", "original")
        for row in self._selection.resources_of(self._capture).values_list(*columns).iterator(5000):
            if row[2] not in closed:
                positions.add(row[:3])
                if row[5] and row[5] not in closed:
                    positions.add(row[3:])
                    self._originals.add(row[5])
        return [pk for _file, _offset, pk in sorted(positions)]

    def _bytes_wanted(self, row: ExportRow) -> int:
        if row.is_orphan:
            return 0
        own = IMAGE_BYTES if is_image(row.mime) else HEAD_BYTES if is_text(row.mime) else 0
        return max(own, self.structure.bytes_wanted(row))

    def _technical_ids(self, row: ExportRow, reply: Reply, language: str) -> list[str]:
        if row.is_orphan or row.redirect:
            return []
        if is_image(row.mime):
            self._technical.write(section("techMD", f"mix-{row.pk}", "NISOIMG", mix(row, reply)))
            return [f"mix-{row.pk}"]
        if not is_text(row.mime):
            return []
        described = text_md(row.mime, reply, language)
        if described not in self._texts:
            self._texts[described] = f"text-{len(self._texts) + 1}"
            self._technical.write(section("techMD", self._texts[described], "TEXTMD", described))
        return [self._texts[described]]

    def _begin(self, container: Container) -> None:
        pk, sums = container.source.pk, container.checksums
        is_arc = container.name.lower().removesuffix(".gz").endswith(".arc")
        media_type = "application/x-internet-archive" if is_arc else "application/warc"
        events = self.provenance.history(container)
        described = premis.file_object(container, media_type)
        self._technical.write(section("techMD", f"object-{pk}", "PREMIS:OBJECT", described))
        self._history.writelines(events.values())
        self._files.write(
            f'<mets:file ID="warc-{pk}" OWNERID="{safe(container.name)}" MIMETYPE="{media_type}" SIZE="{sums.size}" '
            f'CHECKSUMTYPE="SHA-256" CHECKSUM="{sums.sha256}" ADMID="{" ".join([f"object-{pk}", *events])}">'
            f'<mets:FLocat LOCTYPE="URL" xlink:href="{safe(container.href)}"/>\n'
        )

    def _file(self, row: ExportRow, use: str, administration: list[str]) -> None:
        offset, length = self._locations.span(row)
        payload = row.original_id or row.pk
        optional = {
            "MIMETYPE": safe(row.mime),
            "GROUPID": f"payload-{payload}" if payload in self._originals else "",
            "ADMID": " ".join(administration),
            "DMDID": f"mods-{row.pk}" if row.pk in self.structure.pages else "",
        }
        address = safe(descriptions.archived_address(row, "id_"))
        self._files.write(
            f'<mets:file ID="file-{row.pk}" OWNERID="{safe(row.url)}" USE="{use}" SIZE="{row.size}" '
            f'CREATED="{instant(row.at)}"{_checksum(row.digest)} BETYPE="BYTE" BEGIN="{offset}" '
            f'END="{offset + length - 1}"'
            + "".join(f' {name}="{value}"' for name, value in optional.items() if value)
            + f'><mets:FLocat LOCTYPE="URL" xlink:href="{address}"/></mets:file>\n'
        )


def _software_in(records: Records) -> str:
    """Return the software that wrote a file, as its warcinfo record names it."""
    record = next(records)
    fields = record.raw_stream.read(65536) if record.rec_type == "warcinfo" else b""
    pairs = (line.partition(":") for line in fields.decode(errors="replace").splitlines())
    return next((value.strip() for name, _, value in pairs if name.lower() == "software"), "")


def _checksum(digest: str) -> str:
    """Return a digest as METS attributes. METS wants hex, and WARC files mostly have base32."""
    label, _, value = digest.partition(":")
    name, digits = _ALGORITHMS.get(label.lower().replace("-", ""), ("", -1))
    if len(value) != digits or not _HEX.fullmatch(value):
        with suppress(ValueError):
            value = b32decode(value + "=" * (-len(value) % 8), casefold=True).hex()
    is_sound = len(value) == digits and _HEX.fullmatch(value)
    return f' CHECKSUMTYPE="{name}" CHECKSUM="{value.lower()}"' if is_sound else ""


def _struct_map(structure: Structure, entry_url: str) -> Iterator[str]:
    """Yield the structMap. The entry page is the root, and holds the others in order of their distance from it."""
    entry = structure.entry
    described = f"site mods-{entry}" if entry in structure.pages else "site"
    yield (
        f'<mets:structMap TYPE="logical">\n<mets:div ID="page-{entry or 0}" xlink:label="page-{entry or 0}" '
        f'TYPE="web site" DMDID="{described}" LABEL="{safe(entry_url)}">'
        f"{_parts(structure, entry) if entry else ''}\n"
    )
    others = (pk for pk, _depth in structure.by_depth() if pk != entry)
    for order, pk in enumerate(others, 1):
        yield (
            f'<mets:div ID="page-{pk}" xlink:label="page-{pk}" TYPE="web page" DMDID="mods-{pk}" ORDER="{order}" '
            f'LABEL="{safe(structure.pages[pk])}">{_parts(structure, pk)}</mets:div>\n'
        )
    yield "</mets:div>\n</mets:structMap>\n"


def _parts(structure: Structure, page: int) -> str:
    areas = "".join([f'<mets:area FILEID="file-{pk}"/>' for pk in (page, *structure.requisites(page))])
    return f"<mets:fptr><mets:par>{areas}</mets:par></mets:fptr>"


def _struct_link(structure: Structure) -> Iterator[str]:
    """Yield the structLink, if there are links: the schema allows no empty one."""
    pages, before = structure.pages, "<mets:structLink>\n"
    for page in pages:
        targets = [pk for pk in structure.links(page) if pk in pages]
        if targets:
            links = [f'<mets:smLink xlink:from="page-{page}" xlink:to="page-{pk}"/>\n' for pk in targets]
            yield before + "".join(links)
            before = ""
    if not before:
        yield "</mets:structLink>\n"


def _replayed(spool: IO[str]) -> Iterator[str]:
    spool.seek(0)
    return iter(partial(spool.read, 65536), "")
