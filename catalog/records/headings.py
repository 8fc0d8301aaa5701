"""A record's names and subject headings: how they are stored, shown and typed."""

import unicodedata
from collections.abc import Iterable
from typing import TypedDict

from django.utils.translation import gettext_lazy as _

from core.text import printable


class Name(TypedDict):
    name: str
    kind: str  # one of KINDS
    role: str  # a MARC relator term, or empty


class Subject(TypedDict):
    parts: list[list[str]]  # each is one of PARTS, and its text
    scheme: str  # a subject source code, or empty


class Detail(TypedDict):
    label: str
    text: str


KINDS = {"": _("Kind not stated"), "personal": _("Person"), "corporate": _("Organisation")}
KINDS |= {"conference": _("Meeting"), "family": _("Family")}
ROLES = ["creator", "author", "contributor", "editor", "issuing body", "owner", "sponsor"]
SCHEMES = {"": _("No scheme"), "lcsh": "LCSH", "fast": "FAST", "mesh": "MeSH", "local": _("Local")}
PARTS = ("topic", "place", "period", "form", "person", "organisation", "name")
DASH = "--"


def shown(subject: Subject) -> str:
    return DASH.join(text for _kind, text in subject["parts"])


def typed(subject: Subject) -> str:
    """Return the heading as a cataloguer types it: Elections--place: Alaska."""
    return DASH.join(text if kind == "topic" else f"{kind}: {text}" for kind, text in subject["parts"])


def parts_of(heading: str) -> list[list[str]]:
    """Split a typed heading into its parts. This is the reverse of `typed`."""
    parts = []
    for part in heading.replace("\N{EM DASH}", DASH).split(DASH):
        kind, colon, text = part.partition(":")
        kind = kind.strip().lower().replace("organization", "organisation")
        parts.append([kind, text] if colon and kind in PARTS else ["topic", part])
    return tidy_parts(parts)


def tidy_parts(parts: Iterable[list[str]]) -> list[list[str]]:
    return [[kind, tidied] for kind, text in parts if (tidied := one_line(text))]


def one_line(text: str) -> str:
    """Return one line with composed accents. Records made from MARC write them apart, which would split a facet."""
    return " ".join(unicodedata.normalize("NFC", printable(" ".join(text.split()))).split())
