"""A record's names and subject headings: how they are stored, shown and typed."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NotRequired, TypedDict, TypeVar
from urllib.parse import quote

from django.utils.translation import gettext_lazy as _

from core.text import printable


class Name(TypedDict):
    name: str
    kind: str  # one of KINDS
    role: str  # a MARC relator term, or empty
    uri: NotRequired[str]  # of its authority record; never empty


class Subject(TypedDict):
    parts: list[list[str]]  # each is one of PARTS, and its text
    scheme: str  # a subject source code, or empty
    uri: NotRequired[str]


class Detail(TypedDict):
    label: str
    text: str


KINDS = {"": _("Kind not stated"), "personal": _("Person"), "corporate": _("Organisation")}
KINDS |= {"conference": _("Meeting"), "family": _("Family")}
# MARC relator terms, with their codes
ROLES = {"creator": "cre", "author": "aut", "contributor": "ctb", "editor": "edt", "issuing body": "isb"}
ROLES |= {"owner": "own", "sponsor": "spn"}
SCHEMES = {"": _("No scheme"), "lcsh": "LCSH", "fast": "FAST", "mesh": "MeSH", "local": _("Local")}
PARTS = ("topic", "place", "period", "form", "person", "organisation", "name")
DASH = "--"

_MAKERS = ("", "creator", "author", "cre", "aut")
_WEB_URI = re.compile(r"(https?://[\w.-]+(?::[0-9]{1,5})?)([/?][^\s#]*)?(#\S*)?", re.IGNORECASE)
_LONE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
_Heading = TypeVar("_Heading", Name, Subject)


def is_maker(entry: Name) -> bool:
    return entry["role"].lower() in _MAKERS


def with_uri(heading: _Heading, uri: str) -> _Heading:
    if uri:
        heading["uri"] = uri
    return heading


def web_uri(text: str) -> str:
    """Return an http or https URI that is safe as a link and valid in XML, or "" if the text is not one."""
    found = _WEB_URI.fullmatch(printable(text).strip())
    if not found:
        return ""
    origin, path, fragment = found.groups("")
    return origin + escaped(path) + fragment[:1] + escaped(fragment[1:])


def escaped(part: str) -> str:
    """Escape brackets and a lone %, which a browser accepts in a URL but XML Schema's anyURI does not."""
    return quote(_LONE_PERCENT.sub("%25", printable(part)), safe="%/?:@!$&'()*+,;=")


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
