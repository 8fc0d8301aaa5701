"""Captures of any address at any time, written straight to a WARC file: for what no loopback site could give."""

import io
from datetime import UTC, datetime

from django.conf import settings
from warcio.warcwriter import WARCWriter

from acquisition.models import Capture
from acquisition.signals import captures_finished
from crawler.surt import request_digest, url_key
from crawler.warc.checksums import checksums_of
from tests.testweb.wire import Reply

ELECTION_DAY = datetime(2002, 11, 5, 12, tzinfo=UTC)


def stored_capture(site, pages, at=ELECTION_DAY, **fields):
    """`pages` maps URLs to text or to a Reply; the first is the entry page. (URL, type, body) stands for a POST."""
    entry = next(iter(pages))
    capture = site.captures.create(
        **{"state": Capture.State.FINISHED, "crawl_settings": {"seeds": [entry]}} | fields,
        entry_url=entry,
        captured_at=at,
    )
    file = capture.files.create(name=f"stored-{capture.pk}.warc.gz", size=0, sha256="")
    with (settings.CAPTURES_DIR / file.name).open("wb") as out:
        writer = WARCWriter(out)
        for request, reply in pages.items():
            url, *posted = request if isinstance(request, tuple) else [request]
            reply = Reply(reply.encode()) if isinstance(reply, str) else reply
            offset, block = out.tell(), reply.encode()
            record = writer.create_warc_record(url, "response", io.BytesIO(block), len(block))
            writer.write_record(record)
            capture.resources.create(
                url=url,
                key=url_key(url),
                at=at,
                status=int(reply.status[:3]),
                mime=(reply.type or "").partition(";")[0],
                redirect=reply.headers.get("Location", ""),
                digest=record.rec_headers.get_header("WARC-Payload-Digest"),
                size=len(reply.sent or reply.body),
                file=file,
                offset=offset,
                length=out.tell() - offset,
                **({"method": "POST", "request_digest": request_digest(*posted)} if posted else {}),
            )
            if posted:
                block = b"POST / HTTP/1.1\r\nContent-Type: %s\r\n\r\n%s" % (posted[0].encode(), posted[1])
                writer.write_record(writer.create_warc_record(url, "request", io.BytesIO(block), len(block)))
    with (settings.CAPTURES_DIR / file.name).open("rb") as written:
        capture.files.update(**checksums_of(written)._asdict())
    captures_finished.send(Capture, captures=[capture])
    return capture


def moved(url):
    return Reply(status="301 Moved Permanently", headers={"Location": url})
