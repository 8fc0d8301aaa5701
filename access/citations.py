"""A citation of an archived page or a record, in the formats that reference managers read."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import quote

from django.conf import settings
from django.http import Http404, HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from core.text import one_line

# BibTeX counts braces even after a backslash, so they are spelt out.
_TEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_"}
    | {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}", "|": r"\textbar{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}", ">": r"\textgreater{}"}
)


class Author(NamedTuple):
    name: str
    is_person: bool

    @property
    def parts(self) -> list[str]:
        """Return the family and given names of a person who is listed by family name, and else the whole name."""
        parts = [part.strip() for part in one_line(self.name).split(",", 1)]
        return parts if self.is_person and all(parts) else [one_line(self.name)]

    @property
    def inverted(self) -> str:
        """Return the name for formats in which a comma always ends a family name."""
        return ", ".join(part.replace(",", "") for part in self.parts)


@dataclass
class Citation:
    key: str  # letters, digits and hyphens
    title: str
    url: str  # in the archive
    original: str
    container: str  # the site of a page, or the collection of a record
    note: str
    days: list[date]  # of capture: none, one, or the first and the last
    authors: list[Author] = field(default_factory=list)
    abstract: str = ""
    language: str = ""  # as in HTML
    accessed: date = field(default_factory=timezone.localdate)

    @property
    def tags(self) -> list[tuple[str, str]]:
        """Return the <meta> tags that Zotero reads. With citation_title, it would see a journal article."""
        return _filled(
            ("z:itemType", "webpage"),
            ("DC.title", self.title),
            *(("DC.creator", author.inverted) for author in self.authors),
            ("DC.source", self.container),
            ("DC.publisher", settings.INSTITUTION),
            *(("DC.date", day.isoformat()) for day in self.days[:1]),
            ("DC.language", self.language),
            ("DCTERMS.abstract", self.abstract),
            ("z:extra", self.note),
            ("citation_public_url", self.url),
        )


def ris(citation: Citation) -> str:
    fields = _filled(
        ("TY", "ELEC"),
        ("TI", citation.title),
        *(("AU", author.inverted) for author in citation.authors),
        ("T2", citation.container),
        *(pair for day in citation.days[:1] for pair in (("PY", f"{day:%Y}"), ("DA", f"{day:%Y/%m/%d}"))),
        ("AB", citation.abstract),
        ("LA", citation.language),
        ("DB", settings.INSTITUTION),
        ("AN", citation.original),
        ("UR", citation.url.replace(";", "%3B")),  # a semicolon would begin another address
        ("Y2", f"{citation.accessed:%Y/%m/%d}"),
        ("N1", citation.note.replace("<", "%3C").replace(">", "%3E")),  # Zotero reads a note as HTML
    )
    return "".join(f"{tag}  - {value}\r\n" for tag, value in [*fields, ("ER", "")])


def bibtex(citation: Citation) -> str:
    names = (", ".join(f"{{{_tex(part)}}}" for part in author.parts) for author in citation.authors)
    fields = _filled(
        ("title", f"{{{_tex(citation.title)}}}"),  # the second braces keep its capitals
        ("author", " and ".join(names)),
        ("organization", _tex(f"{citation.container}, {settings.INSTITUTION}")),
        *(("year", f"{day:%Y}") for day in citation.days[:1]),
        ("date", "/".join(day.isoformat() for day in citation.days)),
        ("url", quote(citation.url, safe="%/:?#[]@!$&'()*+,;=~")),
        ("urldate", citation.accessed.isoformat()),
        ("note", _tex(citation.note)),
    )
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields)
    return f"@online{{{citation.key},\n{lines}}}\n"


def csl_json(citation: Citation) -> str:
    texts = _filled(
        ("id", citation.key),
        ("type", "webpage"),
        ("title", citation.title),
        ("container-title", citation.container),
        ("abstract", citation.abstract),
        ("language", citation.language),
        ("archive", settings.INSTITUTION),
        ("archive_location", citation.original),
        ("URL", citation.url),
        ("note", citation.note),
    )
    item: dict[str, Any] = dict(texts) | {"accessed": _csl_date([citation.accessed])}
    if citation.days:
        item["issued"] = _csl_date(citation.days)
    if citation.authors:
        item["author"] = [_csl_name(*author.parts) for author in citation.authors]
    return json.dumps([item], indent=2, ensure_ascii=False) + "\n"


class Format(NamedTuple):
    label: str
    media_type: str
    write: Callable[[Citation], str]


FORMATS = {  # by the ending of a file's name
    "ris": Format("RIS", "application/x-research-info-systems", ris),
    "bib": Format("BibTeX", "application/x-bibtex", bibtex),
    "json": Format("CSL-JSON", "application/vnd.citationstyles.csl+json", csl_json),
}


def download(citation: Citation, ending: str) -> HttpResponse:
    if ending not in FORMATS:
        raise Http404
    chosen = FORMATS[ending]
    response = HttpResponse(chosen.write(citation), content_type=f"{chosen.media_type}; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{citation.key}.{ending}") or ""
    return response


def _filled(*fields: tuple[str, str]) -> list[tuple[str, str]]:
    """Return the fields that have a value, each on one line: a line break could begin another field."""
    return [(name, one_line(value)) for name, value in fields if one_line(value)]


def _tex(text: str) -> str:
    return text.translate(_TEX)


def _csl_date(days: list[date]) -> dict[str, Any]:
    return {"date-parts": [[day.year, day.month, day.day] for day in days]}


def _csl_name(family: str, given: str = "") -> dict[str, str]:
    return {"family": family, "given": given} if given else {"literal": family}
