"""The demo's earlier captures, which come as a WARC file that another tool might have made."""

import io
from collections.abc import Iterable
from datetime import datetime

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from acquisition.imports.importer import run_import
from acquisition.imports.intake import receive
from collection.models import Collection

Response = tuple[datetime, str, str, bytes]  # its time, URL, content type and body


def import_responses(collection: Collection, name: str, responses: Iterable[Response]) -> None:
    file = io.BytesIO()
    writer = WARCWriter(file)
    for at, url, content_type, body in responses:
        head = StatusAndHeaders("200 OK", [("Content-Type", content_type)], "HTTP/1.1")
        dated = {"WARC-Date": f"{at:%Y-%m-%dT%H:%M:%SZ}"}
        writer.write_record(
            writer.create_warc_record(
                url, "response", io.BytesIO(body), len(body), warc_headers_dict=dated, http_headers=head
            )
        )
    file.seek(0)
    source, _is_new = receive(collection, file, name, None)
    run_import(source)
