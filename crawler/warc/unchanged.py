"""A file that its server says has not changed, and the revisit record that stands for it (WARC 1.1, 6.7.3)."""

from dataclasses import dataclass
from typing import NamedTuple

from crawler.fetcher import Exchange, Headers
from crawler.http.validators import Validators
from crawler.warc.fields import PAYLOAD_TYPE

PROFILE = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
# Heritrix's fields for the validators, and our own for what an empty record cannot say.
ETAG = "WARC-Etag"
LAST_MODIFIED = "WARC-Last-Modified"
FETCHED_WHOLE = "Gleanery-Fetched-Whole"
REVISITS = "Gleanery-Revisits"


class Held(NamedTuple):
    """What the archive holds of a URL."""

    record_id: str  # these four are of the response that has the payload
    url: str
    date: str
    headers: Headers
    validators: Validators
    fetched_whole: str  # the WARC-Date at which the server last sent the payload
    revisits: int  # how often since then it has only said that nothing had changed


@dataclass
class Unchanged(Exchange):
    """A 304, filled in as a cache would: it has the status 200 and the archived body. `head` is still the 304's."""

    held: Held

    def revisit_fields(self) -> Headers:
        held = self.held
        fields = [
            ("WARC-Profile", PROFILE),
            ("WARC-Refers-To", held.record_id),
            ("WARC-Refers-To-Target-URI", held.url),
            ("WARC-Refers-To-Date", held.date),
            (ETAG, held.validators.etag),
            (LAST_MODIFIED, held.validators.last_modified),
            (PAYLOAD_TYPE, self.mime),
            (FETCHED_WHOLE, held.fetched_whole),
            (REVISITS, str(held.revisits + 1)),
        ]
        return [(name, value) for name, value in fields if value]

    def answer_fields(self) -> Headers:
        """Return the 304 for the metadata record. Were it in the revisit, other replay tools would pass it on."""
        return [("responseHeader", line.decode("latin-1")) for line in self.head.splitlines() if line]
