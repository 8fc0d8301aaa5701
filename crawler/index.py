"""A capture's index: a line of JSON for each archived URL, saying where its record lies."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from crawler.files import read_lines

FILE_NAME = "index.jsonl"


class Entry(NamedTuple):
    url: str
    date: str  # the record's WARC-Date
    status: int
    mime: str
    digest: str
    size: int  # of the payload, as stored
    filename: str
    offset: int
    length: int  # of the whole record, compressed
    hops: str
    revisit: bool
    redirect: str = ""  # where a redirect leads
    truncated: str = ""  # the record's WARC-Truncated
    refers_to: str = ""  # a revisit's WARC-Refers-To-Target-URI
    refers_to_date: str = ""
    method: str = "GET"
    request_digest: str = ""  # `surt.request_digest`, unless it is a GET

    def to_line(self) -> str:
        return json.dumps(self._asdict()) + "\n"


def read_index(folder: Path) -> Iterator[Entry]:
    """Return the entries in the order of fetching. A URL may come twice, such as before and after it set a cookie."""
    return (Entry(**json.loads(line)) for line in read_lines(folder / FILE_NAME))
