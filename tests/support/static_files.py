"""Files that answer conditional requests, honestly or not."""

import hashlib
import time
from dataclasses import dataclass, field
from email.utils import formatdate, parsedate_to_datetime

from tests.testweb.wire import Raw, Reply

LONG_AGO = "Tue, 05 Nov 2002 12:00:00 GMT"


@dataclass
class File:
    """A handler for `web`. By default its ETag is a hash of its body, and it has no date."""

    body: bytes
    type: str = "image/gif"
    etag: str | None = None  # "" for none
    modified: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    always_unchanged: bool = False  # 304 to any condition
    repeats_validators: bool = True  # in a 304
    knows_head: bool = True
    answers: list[str] = field(default_factory=list)  # such as "GET 304"

    def __call__(self, request):
        etag = f'"{hashlib.sha1(self.body).hexdigest()}"' if self.etag is None else self.etag
        validators = {name: value for name, value in (("ETag", etag), ("Last-Modified", self.modified)) if value}
        headers = {"Date": formatdate(time.time(), usegmt=True)}
        if request.method == "HEAD" and not self.knows_head:
            reply = Reply(status="501 Not Implemented")
        elif self._is_unchanged(request.headers, etag):
            headers |= validators if self.repeats_validators else {}
            reply = Reply(type=None, status="304 Not Modified", headers=headers)
        else:
            reply = Reply(self.body, self.type, headers=headers | validators | self.headers)
        self.answers.append(f"{request.method} {reply.status[:3]}")
        if request.method == "HEAD":  # it hangs up as it is asked to, but not at once, and without saying so
            return Raw([reply.encode().partition(b"\r\n\r\n")[0] + b"\r\n\r\n", 0.5])
        return reply

    def _is_unchanged(self, asked, etag):
        if "if-none-match" in asked:
            return self.always_unchanged or asked["if-none-match"] == etag
        if "if-modified-since" in asked:
            since = parsedate_to_datetime(asked["if-modified-since"])
            return self.always_unchanged or parsedate_to_datetime(self.modified) <= since
        return False


def pdf_linking_to(url, words="Minutes of the quagga board"):
    text = f"BT /F1 12 Tf 20 700 Td ({words}) Tj ET"
    font = "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    link = f"/Annots[<</Type/Annot/Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI({url})>>>>]"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R{font}{link}>>",
        f"<</Length {len(text)}>>stream\n{text}\nendstream",
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def without_spot_checks(monkeypatch):
    """Which files get their turn to be fetched whole depends on the time, so leave only the test of each host."""
    monkeypatch.setattr("crawler.capture.revalidation.CHECKED_SHARE", 0)
    monkeypatch.setattr("crawler.capture.revalidation.SMALL_BYTES", 0)
