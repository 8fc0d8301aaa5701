"""Reading an export of posts: a spreadsheet or JSON Lines, from whatever tool."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from appraisal.sources.posts import MAX_LINKS, MAX_TEXT, Post, moment_in, text_and_links
from collection.seedlists.cells import tidy
from collection.seedlists.reader import MAX_BYTES, MAX_ROWS, NOT_A_TABLE, Sheet, is_workbook, read_sheets, text_of
from core.text import folded, printable

MAX_DEPTH = 8
HEADER_WITHIN = 30

# A field is known by the last part of its name, or the last two. The likeliest come first.
_AUTHOR = (
    *("accountacct", "acct", "screenname", "userscreenname", "authorusername", "authorhandle", "username", "handle"),
    *("author", "authorname", "user", "account", "accountname", "fromuser", "postedby", "creator", "owner", "autor"),
    *("auteur", "authorid", "userid", "pagename", "channel", "sender", "from", "by", "name"),
)
_TIME = (
    *("createdat", "createdutc", "created", "timestamp", "datetime", "postedat", "posted", "published", "publishedat"),
    *("pubdate", "postdate", "dateposted", "datepublished", "postcreated", "date", "datum", "fecha", "time"),
)
_TEXT = (
    *("fulltext", "text", "content", "rawcontent", "tweet", "tweettext", "post", "posttext", "message", "body"),
    *("selftext", "status", "caption", "description", "title"),
)
_EXPANDED = ("expandedurl", "expandedurls", "unwoundurl", "urlsexpanded", "finallink")
_LINK = ("link", "links", "url", "urls", "uri", "href", "outlinks", "sharedurl", "linkurl", "externalurl")
_KNOWN = {*_AUTHOR, *_TIME, *_TEXT, *_EXPANDED, *_LINK}
_NOT_SHARED = re.compile(r"user|account|author|profile|avatar|media|image|thumb|emoji|mention|tag|application|place")
_POST_ADDRESS = re.compile(r"https?://[^/]+/(?:@[^/]+/\d+|users/[^/]+/statuses/|[^/]+/status/\d|profile/[^/]+/post/)")
_JSON_START = re.compile(r'(?:\s*(?:#|//|```).*\n){0,10}\s*(?:\[\s*)?\{\s*["}]')
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2\d{2,4}\b")

Fields = dict[tuple[str, ...], list[str]]  # by a field's path, its values


class Export(NamedTuple):
    posts: list[Post]
    remarks: list[str]


def read_export(content: bytes, encoding: str = "") -> Export:
    """Read the posts. Raises ValidationError for a file that cannot be read, or that has no links."""
    if len(content) > MAX_BYTES:
        raise ValidationError(_("The file is larger than 100 MB. Split it, and upload each part."))
    remarks: list[str] = []
    rows = _rows_in(content, encoding, remarks)
    read = [(_post(fields), _first(fields, _TIME)) for fields in rows]
    if not any(post.links for post, _written in read):
        text = ngettext("The file has %d post, but no links.", "The file has %d posts, but no links.", len(read))
        advice = _("A link must begin with http://, https:// or www., in the text or in a column such as “urls”.")
        raise ValidationError(" ".join([text % len(read), advice, *remarks]))
    day_first = _is_day_first([written for _post, written in read])
    posts = [post._replace(at=moment_in(written, day_first=day_first)) for post, written in read if post.links]
    counts = {"linking": f"{len(posts):,}", "posts": f"{len(read):,}"}
    remarks.insert(0, _("Posts with links: %(linking)s of %(posts)s.") % counts)
    if nameless := sum(not post.author for post in posts):
        remarks.append(_("Posts without an author, each counted as by a different person: %s.") % f"{nameless:,}")
    if undated := sum(not post.at for post in posts):
        remarks.append(_("Posts without a readable date, counted as the oldest: %s.") % f"{undated:,}")
    return Export(posts, remarks)


def _rows_in(content: bytes, encoding: str, remarks: list[str]) -> Iterator[Fields]:
    try:
        text = "" if is_workbook(content) else text_of(content, encoding)
        if _JSON_START.match(text):
            return _json_rows(text, remarks)
        return (row for sheet in read_sheets(content, encoding) if not sheet.hidden for row in _rows(sheet))
    except ValidationError as error:
        if error.code == NOT_A_TABLE:
            raise ValidationError(_("The file is not an export of posts. Upload CSV, xlsx or JSON Lines.")) from None
        raise


def _rows(sheet: Sheet) -> Iterator[Fields]:
    """Yield the rows below the header: the early row with the most known names. Without one, all cells are text."""
    top = sheet.rows[:HEADER_WITHIN]
    known = [len({_path(cell)[-1] for cell in row.cells} & _KNOWN) for row in top]
    linking = next((at for at, row in enumerate(top) if len(row.cells) > 1 and "://" in " ".join(row.cells)), 99)
    above = known[: max(linking, 1)] if any(known[:linking]) else known
    at = above.index(max(above))
    header = sheet.rows[at].cells if max(above) else []
    paths = [_path(cell) for cell in header]
    has_text = any(path[-1] in (*_TEXT, *_LINK, *_EXPANDED) for path in paths)
    for row in sheet.rows[at + 1 :] if header else sheet.rows:
        if row.cells != header:
            fields: Fields = {}
            for path, cell in zip(paths, row.cells, strict=False):
                fields.setdefault(path, []).append(cell)
            # An unquoted comma in the text pushes the rest of it past the last column.
            if spare := row.cells[len(paths) :] if has_text else row.cells:
                fields.setdefault(("text",), []).extend(spare)
            yield fields


def _json_rows(text: str, remarks: list[str]) -> Iterator[Fields]:
    posts = (post for value in _json_values(text, remarks) for post in _posts_in(value))
    for count, post in enumerate(posts, 1):
        if count > MAX_ROWS:
            raise ValidationError(_("The file has more than 250,000 posts. Split it, and upload each part."))
        fields: Fields = {}
        _flatten(post, (), fields)
        yield fields


def _posts_in(value: Any) -> list[Any]:
    inside = map(value.get, ("data", "posts", "statuses", "items")) if isinstance(value, dict) else [value]
    return next((one for one in inside if isinstance(one, list)), [value])


def _json_values(text: str, remarks: list[str]) -> Iterator[Any]:
    with suppress(ValueError, RecursionError):
        yield json.loads(text, strict=False)
        return
    damaged = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line.strip(" \t[],\x1a\ufeff") and not line.lstrip().startswith(("#", "//", "```")):
            try:
                yield json.loads(line.strip().removesuffix(","), strict=False)
            except (ValueError, RecursionError):
                damaged.append(number)
    if damaged:
        text = _("Lines that are not JSON, and were left out: %(count)d, beginning with line %(first)d.")
        remarks.append(text % {"count": len(damaged), "first": damaged[0]})


def _flatten(value: Any, path: tuple[str, ...], fields: Fields) -> None:
    if isinstance(value, dict) and len(path) < MAX_DEPTH:
        for name, inner in value.items():
            _flatten(inner, path + _path(name), fields)
    elif isinstance(value, list):
        for inner in value[:MAX_LINKS]:
            _flatten(None if isinstance(inner, list) else inner, path, fields)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        fields.setdefault(path or ("text",), []).append(printable(str(value)))


@lru_cache(4096)
def _path(name: str) -> tuple[str, ...]:
    """Split a field's name into parts, so that “Created at (UTC)” and created_at are one name."""
    return tuple(re.sub(r"\(.*\)|[\W_]", "", part) for part in folded(name[:100]).rstrip(".").split("."))


@lru_cache(4096)
def _rank(path: tuple[str, ...], names: tuple[str, ...]) -> tuple[int, int] | None:
    """Rank a field, the lowest being likeliest to be the one meant. An account's date and text are not the post's."""
    if names is not _AUTHOR and any(map(_NOT_SHARED.search, path[:-1])):
        return None
    if names is _AUTHOR and len(path) > 1 and not re.search("user|account|author|from|owner|tweet|post", path[-2]):
        return None
    if names is _AUTHOR and any("mention" in part or "reply" in part for part in path):
        return None
    positions = [names.index(name) for name in ("".join(path[-2:]), path[-1]) if name in names]
    return (max(len(path), 2), min(positions)) if positions else None


def _ranked(fields: Fields, names: tuple[str, ...]) -> list[tuple[str, ...]]:
    ranks = ((_rank(path, names), path) for path, values in fields.items() if any(values))
    return [path for _, path in sorted(pair for pair in ranks if pair[0])]


def _first(fields: Fields, names: tuple[str, ...]) -> str:
    paths = _ranked(fields, names)
    value = next(filter(None, fields[paths[0]])) if paths else ""
    if names is _TIME and paths[:1] == [("date",)] and ":" not in value and ":" in "".join(fields.get(("time",), ())):
        return f"{value} {fields['time',][0]}"
    return value


def _post(fields: Fields) -> Post:
    def linked(names: tuple[str, ...]) -> list[str]:
        cells = (cell for path in _ranked(fields, names) for cell in fields[path])
        return [url for cell in cells for url in text_and_links(re.sub(r"['\",;]+(?=\s*http|\]|$)", " ", cell))[1]]

    said = dict.fromkeys(value for path in _ranked(fields, _TEXT) for value in fields[path])
    parts = [text_and_links(value) for value in said]
    links = [url for _text, its in parts for url in its]
    links += [url for url in linked(_LINK) if not _POST_ADDRESS.match(url)]
    if expanded := linked(_EXPANDED):  # the platform has unshortened its own
        links = [*expanded, *(url for url in links if "://t.co/" not in url)]
    author = tidy(_first(fields, _AUTHOR))
    return Post(author, None, " ".join(text for text, _its in parts)[:MAX_TEXT], list(dict.fromkeys(links))[:MAX_LINKS])


def _is_day_first(dates: list[str]) -> bool:
    """Return whether the dates begin with the day. Raises ValidationError if that matters and no date shows it."""
    found = [(int(one[1]), int(one[3]), one[2], one[0]) for one in map(_DAY_AND_MONTH.match, dates) if one]
    if any(first > 12 or mark == "." for first, _second, mark, _text in found):
        return True
    doubtful = [text for first, second, _mark, text in found if first != second]
    if doubtful and all(second <= 12 for _first, second, _mark, _text in found):
        message = _("The date “%s” could begin with the day or the month. Write dates like 2026-11-03 and try again.")
        raise ValidationError(message % doubtful[0].strip())
    return False
