"""From a replay address to the resource that answers it."""

import re
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from functools import cache, lru_cache
from itertools import islice
from urllib.parse import urlsplit

from django.db.models import BigIntegerField, DateTimeField, Q, QuerySet, TextField

from access.policy.decision import Viewer, visible_resources
from access.policy.rules import today
from access.policy.sifting import visible_around
from access.replay import parameters
from access.replay.request import Wanted
from acquisition.content import Location, RecordReader
from acquisition.index.copies import superseded
from acquisition.index.error_pages import is_named_as_file, is_page, stands_in_for
from acquisition.models import Patch, Resource, WarcFile
from core.db.prepared import Prepared, Slot
from crawler.request_bodies import Fields, fields_of
from crawler.surt import MAX_KEY_LENGTH, url_key
from crawler.urls import place_of

NEIGHBOURS = 10  # on each side of the wanted time
MAX_REDIRECTS = 10
MAX_VARIANTS = 2000  # of one path with other parameters, that are examined on each side of the wanted time
VARIANTS_TRIED = 20
MAX_ALIKE = 500  # likewise, where whole addresses or bodies must be compared
BODIES_TRIED = 200

_VERSION = re.compile(r"(v|ver|version|rev|build|hash)=.*|[\da-f.]+=?")


def versions(viewer: Viewer, url: str) -> QuerySet[Resource]:
    """Return every visible copy of a page."""
    return visible_resources(viewer).filter(key=url_key(url), method="GET", is_orphan=False)


def is_good(row: Resource) -> bool:
    return 200 <= row.status < 400 and row.status != 304


def leads_to_itself(row: Resource) -> bool:
    """Return whether it redirects to its own key, as from http to https. Such a redirect is never an answer."""
    return bool(row.redirect) and url_key(row.redirect) == row.key


def nearest(wanted: Wanted) -> Resource | None:
    """Return the resource to replay: a page rather than an error, and then the nearest in time."""
    key = url_key(wanted.url)
    if wanted.method != "GET":
        return _posted(wanted, key) or nearest(replace(wanted, method="GET", request_digest="", fields=()))
    if len(key) >= MAX_KEY_LENGTH:  # it is cut short, and so may be shared with other requests
        row = _choose(wanted, _alike(wanted, key))
    else:
        row = _under_key(wanted, key) or _under_variants(wanted, key)
    if row and row.redirect:
        end = _end_of(wanted, row)
        if end and (end.redirect or not is_good(end)):
            return _best(wanted, row.key, pages_only=True) or (None if end.redirect else row)
    return row


def nearest_exact(wanted: Wanted) -> Resource | None:
    """Return the nearest copy under this very key, without the cost of seeking among similar addresses."""
    return _best(wanted, url_key(wanted.url), pages_only=False)


def dead_end(wanted: Wanted, row: Resource) -> str:
    """Return the URL at which a redirect ends, if the viewer would find nothing there."""
    for _hop in range(MAX_REDIRECTS):
        if not row.redirect:
            break
        onward = nearest(replace(wanted, url=row.redirect, when=row.at.replace(microsecond=0)))
        if not onward:
            return row.redirect
        row = onward
    return ""


def with_files(row: Resource) -> Resource:
    """Load what `Archived` reads, without the cost of compiling a query."""
    (row.file,) = _by_id(WarcFile)(id=row.file_id)
    if row.original_id:
        row.original = with_files(_by_id(Resource)(id=row.original_id)[0])
    return row


def _under_key(wanted: Wanted, key: str) -> Resource | None:
    rows = _around(wanted, key)
    row = _choose(wanted, rows)
    if not (row and is_good(row)) and len(rows) >= NEIGHBOURS:  # a good copy may lie beyond a long run of errors
        row = _best(wanted, key, pages_only=True) or row
    if row and is_page(row) and (is_named_as_file(key) or (len(rows) >= NEIGHBOURS and _was_patched(row))):
        files = _around(wanted, key, files_only=True)  # the real file may lie beyond a long run of stand-ins
        return _choose(wanted, [row, *files])
    return row


def _under_variants(wanted: Wanted, key: str) -> Resource | None:
    """Return the nearest good copy that differs in cache-busting parameters alone, or else the nearest error."""
    error = None
    for variant in _variants(wanted, key):
        row = _under_key(wanted, variant)
        if row and is_good(row):
            return row
        error = error or row
    return error


def _was_patched(row: Resource) -> bool:
    return bool(_patch_of_capture()(capture=row.capture_id))


@cache
def _patch_of_capture() -> Prepared[Patch]:
    return Prepared(Patch.objects.filter(capture__pk=Slot("capture", BigIntegerField()))[:1])


def _best(wanted: Wanted, key: str, *, pages_only: bool) -> Resource | None:
    return _choose(wanted, _around(wanted, key, pages_only=pages_only))


def _choose(wanted: Wanted, rows: list[Resource]) -> Resource | None:
    place = place_of(wanted.url)
    answered = {(row.capture_id, row.url) for row in rows if not row.redirect}

    def distance(row: Resource) -> tuple[object, ...]:
        own = place_of(row.url)
        return (
            not is_good(row),
            any(stands_in_for(row, other, same_capture=row.capture_id == other.capture_id) for other in rows),
            row.status == 206,  # only a part
            own != place and own.lower() == place.lower(),  # Up.HTML may be another page than up.html
            bool(row.redirect) and (row.capture_id, row.url) in answered,  # it only set a cookie
            abs(row.at.replace(microsecond=0) - wanted.when),
            row.url != wanted.url,
            -row.pk,
        )

    best = min((row for row in rows if not leads_to_itself(row)), key=distance, default=None)
    if not best or (wanted.is_verbatim and best.at.replace(microsecond=0) == wanted.when):
        return best
    return superseded(row for row in rows if row.capture_id == best.capture_id).get(best.pk, best)


def _around(wanted: Wanted, key: str, *, pages_only: bool = False, files_only: bool = False) -> list[Resource]:
    later, earlier = _statements(wanted.viewer, today(), pages_only, files_only, bool(wanted.request_digest))
    values = {"key": key, "at": wanted.when, "method": wanted.method, "digest": wanted.request_digest}
    rows = later(**values)
    if any(r.status == 200 and r.url == wanted.url and r.at.replace(microsecond=0) == wanted.when for r in rows):
        return rows
    return rows + earlier(**values)


@lru_cache(256)
def _statements(
    viewer: Viewer, day: date, pages_only: bool, files_only: bool, by_digest: bool
) -> tuple[Prepared[Resource], ...]:
    """Return prepared queries. Their SQL depends only on the viewer and the day; all else is read as they run."""
    rows = visible_resources(viewer).filter(key=Slot("key", TextField()), method=Slot("method", TextField()))
    rows = rows.filter(is_orphan=False)
    if pages_only:
        rows = rows.filter(status__range=(200, 299), redirect="")
    if files_only:
        rows = rows.filter(status=200).exclude(mime__contains="html")
    if by_digest:
        rows = rows.filter(request_digest=Slot("digest", TextField()))
    at = Slot("at", DateTimeField())
    sides = rows.filter(at__gte=at).order_by("at"), rows.filter(at__lt=at).order_by("-at")
    return tuple(Prepared(side[:NEIGHBOURS]) for side in sides)


@cache
def _by_id(model: type[Resource | WarcFile]) -> Prepared:
    return Prepared(model.objects.filter(pk=Slot("id", BigIntegerField())))


def _end_of(wanted: Wanted, row: Resource) -> Resource | None:
    """Return where a redirect leads in the archive. That is a redirect itself if they go round in a circle."""
    step: Resource | None = row
    for _hop in range(MAX_REDIRECTS):
        if not (step and step.redirect):
            break
        onward = replace(wanted, url=step.redirect, when=step.at.replace(microsecond=0))
        step = _under_key(onward, url_key(step.redirect))
    return step


def posted_alike(wanted: Wanted) -> Resource | None:
    """Return the answer to the same body, counters and tokens apart."""
    key = url_key(wanted.url)
    for each in (key, *_variants(wanted, key)):
        if row := _under_key(wanted, each):
            return row
    return _with_other_tokens(wanted, key)


def _posted(wanted: Wanted, key: str) -> Resource | None:
    """Return the answer to the same body; or else to the only body that the nearest capture sent to this address."""
    if row := posted_alike(wanted):
        return row
    rows = _around(replace(wanted, request_digest=""), key)
    row = _choose(wanted, rows)
    bodies = {other.request_digest for other in rows if row and other.capture_id == row.capture_id}
    return row if len(bodies) == 1 else None


def _with_other_tokens(wanted: Wanted, key: str) -> Resource | None:
    """Return the nearest answer to a body that differs in counters and tokens alone."""
    fields = list(wanted.fields)
    if not parameters.passing(fields):
        return None
    asked = parameters.steady(fields)
    by_body: dict[str, Resource] = {}
    for row in filter(is_good, _alike(wanted, key)):
        by_body.setdefault(row.request_digest, row)
    with closing(RecordReader()) as reader, suppress(OSError):
        for row in islice(by_body.values(), BODIES_TRIED):
            sent = reader.sent(Location(row.file_id, row.offset, row.length), row.url)
            if sent and parameters.steady(fields_of(*sent)) == asked:
                return row
    return None


def _alike(wanted: Wanted, key: str) -> list[Resource]:
    """Return the copies of this very address, or else of those that differ in counters and tokens, nearest first."""
    path = key.partition("?")[0]
    rows = Resource.objects.filter(Q(key=path) | Q(key__gt=path + "?", key__lt=path + "@"))
    rows = rows.filter(method=wanted.method, is_orphan=False)
    around = visible_around(wanted.viewer, rows, wanted.when, MAX_ALIKE)
    found = sorted(around, key=lambda row: (abs(row.at - wanted.when), row.pk))
    asked = _meaning(wanted.url)
    return [row for row in found if row.url == wanted.url] or [row for row in found if _meaning(row.url) == asked]


def _meaning(url: str) -> tuple[str, Fields]:
    return urlsplit(url).path, parameters.steady(parameters.query_of(url))


def _variants(wanted: Wanted, key: str) -> list[str]:
    """Return the keys that differ from this one in cache-busting parameters alone, the nearest in time first."""
    path = key.partition("?")[0]
    steady = _steady_parameters(key)
    bare = [path] if not steady and path != key else []
    if not _any_with_parameters()(low=path + "?", high=path + "@"):
        # Nothing shows that parameters matter to this server; a static search.html?q= reads them in its script.
        return [path] if path != key and path.endswith((".html", ".htm")) else bare
    rows = Resource.objects.filter(key__gt=path + "?", key__lt=path + "@")
    rows = rows.filter(method=wanted.method, is_orphan=False)
    if wanted.request_digest:
        rows = rows.filter(request_digest=wanted.request_digest)
    for parameter in steady[:10]:
        rows = rows.filter(key__contains=parameter)
    around = visible_around(wanted.viewer, rows, wanted.when, MAX_VARIANTS).values_list("key", "at")
    found = sorted(around, key=lambda row: (abs(row[1] - wanted.when), row[0]))
    keys = dict.fromkeys(other for other, _at in found if other != key and _steady_parameters(other) == steady)
    return [*list(keys)[:VARIANTS_TRIED], *bare]


@cache
def _any_with_parameters() -> Prepared[Resource]:
    return Prepared(Resource.objects.filter(key__gt=Slot("low", TextField()), key__lt=Slot("high", TextField()))[:1])


def _steady_parameters(key: str) -> list[str]:
    path, _, query = key.partition("?")
    fields = {part: part.partition("=")[::2] for part in query.split("&") if part}
    passing = parameters.passing(list(fields.values()))
    parts = [part for part, (name, _value) in fields.items() if name not in passing]
    return [part for part in parts if not _VERSION.fullmatch(part)] if is_named_as_file(path) else parts
