"""A capture's index: a line of JSON for each archived URL, saying where its record lies."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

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

    def to_line(self) -> str:
        return json.dumps(self._asdict()) + "\n"


def read_index(folder: Path) -> Iterator[Entry]:
    with (folder / FILE_NAME).open(encoding="utf-8") as lines:
        for line in lines:
            yield Entry(**json.loads(line))
