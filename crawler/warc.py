"""Writing exchanges as WARC 1.1 files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

from warcio import StatusAndHeaders, WARCWriter

from crawler import VERSION
from crawler.fetcher import Exchange
from crawler.index import Entry
from crawler.settings import Settings

FILE_BYTES = 1_000_000_000
OPEN_SUFFIX = ".open"


class Original(NamedTuple):
    """The response record that holds a payload, for a later revisit record to point at."""

    url: str
    date: str


class WarcWriter:
    """Writes NAME-00000.warc.gz and on. A file has OPEN_SUFFIX until it is whole, and never changes after that."""

    def __init__(self, folder: Path, name: str, settings: Settings, originals: Mapping[str, Original]) -> None:
        self._folder, self._name, self._settings, self._originals = folder, name, settings, originals
        self._serial = 0
        self._file: IO[bytes] | None = None
        self._filename = ""
        self._writer: Any = None

    def write(self, exchange: Exchange, hops: str) -> Entry:
        file = self._file or self._open()
        date = exchange.began.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        original = self._originals.get(exchange.digest) if exchange.size else None
        response = self._response(exchange, date, original)
        offset = file.tell()
        self._writer.write_record(response)
        length = file.tell() - offset
        self._writer.write_record(
            self._writer.create_warc_record(
                exchange.url,
                "request",
                http_headers=StatusAndHeaders(exchange.request_line, exchange.request_headers, is_http_request=True),
                warc_headers_dict={"WARC-Date": date, "WARC-Concurrent-To": response.rec_headers["WARC-Record-ID"]},
            )
        )
        if file.tell() >= FILE_BYTES:
            self.close()
        return Entry(
            *(exchange.url, date, exchange.status, exchange.mime, exchange.digest, exchange.size),
            *(self._filename, offset, length, hops, original is not None),
        )

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
            (self._folder / (self._filename + OPEN_SUFFIX)).rename(self._folder / self._filename)

    def _response(self, exchange: Exchange, date: str, original: Original | None) -> Any:
        http = StatusAndHeaders(f"{exchange.status} {exchange.reason}", exchange.headers, exchange.protocol)
        headers = {"WARC-Date": date, "WARC-IP-Address": exchange.address}
        if original:
            return self._writer.create_revisit_record(exchange.url, exchange.digest, *original, http, headers)
        headers["WARC-Payload-Digest"] = exchange.digest
        return self._writer.create_warc_record(
            exchange.url, "response", exchange.body, exchange.size, warc_headers_dict=headers, http_headers=http
        )

    def _open(self) -> IO[bytes]:
        self._filename = f"{self._name}-{self._serial:05d}.warc.gz"
        self._serial += 1
        self._file = (self._folder / (self._filename + OPEN_SUFFIX)).open("xb")
        self._writer = WARCWriter(self._file, gzip=True, warc_version="1.1")
        info = {
            "software": f"Gleanery/{VERSION}",
            "format": "WARC File Format 1.1",
            "gleanery-settings": json.dumps(self._settings.to_json()),
        }
        self._writer.write_record(self._writer.create_warcinfo_record(self._filename, info))
        return self._file
