"""A record's fields as the cells of a spreadsheet: a line for each item, with a bar between an item's parts."""

import re
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from catalog.models import Record
from catalog.records.headings import KINDS, SCHEMES, Detail, Name, Subject, one_line, parts_of, typed, with_uri
from catalog.records.languages import code_for_name, code_for_tag
from core.text import printable

_BAR = re.compile(r"(?<!\\)\|")
_URI = re.compile(r"[a-z]+:\S|www\.|[\w.-]+\.[a-z]+/", re.IGNORECASE)  # loosely, so that a faulty one is refused
_KINDS = {kind: kind for kind in KINDS} | {"person": "personal", "meeting": "conference"}
_KINDS |= {"organisation": "corporate", "organization": "corporate"}


def cell_of(name: str, value: Any) -> str:
    return tidy("\n".join(_line_of(name, item) for item in value) if name in Record.LISTS else value)


def tidy(cell: str) -> str:
    """Return the cell without the differences of spacing that saving a spreadsheet can make."""
    return "\n".join(map(one_line, printable(cell).splitlines())).strip(" \n\u200b\ufeff")


def value_of(name: str, cell: str, held: Any) -> Any:
    """Read a tidy cell, without checking the value. `held` is what the record has now. Raises ValidationError."""
    if name == "language":
        return code_for_name(cell) or code_for_tag(cell) or cell.lower()
    if name not in Record.LISTS:
        return cell
    # An item may itself hold two hyphens or a colon, so a line that was left alone is not read again.
    known = {cell_of(name, [item]): item for item in held}
    return [known.get(line) or _item_of(name, line) for line in cell.split("\n") if line]


def _line_of(name: str, item: Any) -> str:
    match name:
        case "names":
            parts = [item["name"], item["kind"], item["role"], item.get("uri", "")]
        case "subjects":
            parts = [typed(item), item["scheme"], item.get("uri", "")]
        case "details":
            return f"{item['label']}: {item['text']}"
        case _:
            return str(item)
    return " | ".join(part.replace("|", "\\|") for part in parts if part)


def _item_of(name: str, line: str) -> Any:
    match name:
        case "names":
            text, words, uri = _split(line)
            kind = _KINDS[words.pop(0).lower()] if words and words[0].lower() in _KINDS else ""
            return with_uri(Name(name=text, kind=kind, role=_only(words, line)), uri)
        case "subjects":
            text, words, uri = _split(line)
            scheme = _only(words, line)
            scheme = scheme.lower() if scheme.lower() in SCHEMES else scheme
            return with_uri(Subject(parts=parts_of(text), scheme=scheme), uri)
        case "details":
            label, colon, text = line.partition(":")
            if not colon or not text or text.startswith("//"):
                raise ValidationError(_("Write “%s” as a label, a colon and its text.") % line[:200])
            return Detail(label=label, text=text)
    return line


def _split(line: str) -> tuple[str, list[str], str]:
    """Return an item's text, the words after it, and its URI."""
    text, *rest = (part.replace("\\|", "|").strip() for part in _BAR.split(line))
    words = list(filter(None, rest))
    uri = words.pop() if words and _URI.match(words[-1]) else ""
    return text, words, uri


def _only(words: list[str], line: str) -> str:
    if len(words) > 1:
        raise ValidationError(_("“%s” has too many parts. Put each item on a line of its own.") % line[:200])
    return "".join(words)
