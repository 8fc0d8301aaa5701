"""All that the drill search counts of a record, packed into one short text: `Record.facts`.

A fact is six bytes in base64: a number, and then its kind. So all records' facts can be joined by the database and
unpacked at one stroke (see catalog.drill.rows). A migration that changes the format must mark every record stale.
"""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import lru_cache
from hashlib import blake2b

from catalog.records.headings import Subject, shown
from collection.models import Field
from core.text import folded

NUMBER_BYTES = 5
MAX_HEADING = 500  # what fits in an address


class Kind(IntEnum):
    SITE = 0  # a record's first fact
    COLLECTION = 1
    TYPE = 2
    LETTER = 3
    LANGUAGE = 4
    YEAR = 5
    SUBJECT = 6
    VALUE = 7


def packed(
    site: int,
    collection: int,
    producer_type: int | None,
    values: Mapping[Field, list[str]],
    *,
    sort_name: str,
    languages: Iterable[str],
    subjects: Iterable[Subject],
    years: Iterable[int],
) -> str:
    facts = [
        (Kind.SITE, site),
        (Kind.COLLECTION, collection),
        (Kind.LETTER, ord(sort_name[0]) if sort_name[:1].isalpha() else 0),
        *([(Kind.TYPE, producer_type)] if producer_type else []),
        *((Kind.LANGUAGE, int.from_bytes(code.encode()[:NUMBER_BYTES])) for code in languages),
        *((Kind.YEAR, year) for year in years),
        *((Kind.SUBJECT, subject_number(heading_of(subject))) for subject in subjects),
        *((Kind.VALUE, value_number(field.pk, text)) for field, texts in values.items() for text in texts),
    ]
    parts = [(kind << 8 * NUMBER_BYTES | n).to_bytes(NUMBER_BYTES + 1, "little") for kind, n in dict.fromkeys(facts)]
    return b64encode(b"".join(parts)).decode()


def language_of(number: int) -> str:
    return number.to_bytes(NUMBER_BYTES).lstrip(b"\0").decode(errors="ignore")


def heading_of(subject: Subject) -> str:
    return shown(subject)[:MAX_HEADING]


def subject_number(heading: str) -> int:
    return _hashed(folded(heading))


def value_number(field: int, text: str) -> int:
    return _hashed(f"{field} {text}")


@lru_cache(4096)
def _hashed(text: str) -> int:
    """Return a number for the text. A table of numbers would make writers queue. With 10,000 values, two collide in one
    archive out of 20,000, and are then counted together.
    """
    return int.from_bytes(blake2b(text.encode(), digest_size=NUMBER_BYTES).digest())
