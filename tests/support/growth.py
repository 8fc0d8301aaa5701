"""Growing an archive in SQL: one real capture is copied many times, with the rows that jobs have derived from it."""

from datetime import timedelta
from itertools import cycle, islice
from unittest.mock import Mock, patch
from urllib.parse import urlsplit

from django.apps import apps
from django.db import connection
from django.db.models import Max, Min
from django.utils import timezone

from access.models import Thumbnail
from access.thumbnails import browser_jobs
from archive_site.celery import app
from core import jobs
from core.batches import batches
from core.db.writers import reset_sequence
from crawler.surt import url_key
from qa.models import VisualCheck
from research.changes import versions
from tests.support.stored import stored_capture
from tests.testweb.wire import Reply

# The tables that grow with each capture, and the ways from their rows to it.
LARGE = {
    "acquisition.Capture": ["pk"],
    "acquisition.WarcFile": ["capture"],
    "acquisition.Resource": ["capture"],
    "access.EntryPage": ["capture"],
    "access.Thumbnail": ["capture"],
    "appraisal.Reading": ["capture"],
    "catalog.Text": ["copies__resource__capture"],
    "catalog.TextCopy": ["resource__capture"],
    "research.CaptureSummary": ["capture"],
    "research.Version": ["capture"],
    "research.Change": ["capture"],
    "qa.Check": ["capture"],
    "qa.Page": ["capture"],
    "qa.Finding": ["capture"],
    "qa.VisualCheck": ["capture"],
    "preservation.StoredFile": ["warc__capture", "capture"],
    "preservation.Copy": ["file__warc__capture", "file__capture"],
    "preservation.FileEvent": ["warc__capture"],
}
FOLDER = "copies"  # that the copies' files are named in
_UNIQUE = ("name", "digest", "fingerprint")
_NOT_MOVED = ("checked_at",)  # or the copies would be work for the audit


def periodic_jobs():
    """Browser jobs are looked for, as if there were a browser, but none is ever due."""
    app.loader.import_default_modules()
    return {name: app.tasks[name] for name in jobs.schedule} | {"access.tasks.run_browser_jobs": _look_for_browser_jobs}


def _look_for_browser_jobs():
    for model in (Thumbnail, VisualCheck):
        model.objects.filter(due_at__isnull=False).update(due_at=None)
    browser_jobs.do_next()


def small_capture(site, pages, pictures):
    """A capture of just now, in which each page differs from the last capture's."""
    now = timezone.now()
    files = {site.url + (f"page/{n}" if n else ""): f"<title>Page {n}</title>Words of {now}" for n in range(pages)}
    files |= {f"{site.url}picture.gif?number={n}": Reply(b"GIF89a%d" % n, "image/gif") for n in range(pictures)}
    return stored_capture(site, files, now, url_count=len(files), finished_at=now)


def multiply(capture, sites, count):
    """Add `count` copies of a capture, to these sites in turn, each an hour before the last. They have no files."""
    start = apps.get_model("acquisition.Capture").objects.filter(site__in=sites).aggregate(at=Min("captured_at"))["at"]
    start = start or capture.captured_at
    copies = []
    for n, site in enumerate(islice(cycle(sites), count)):
        at = connection.ops.adapt_datetimefield_value(start - timedelta(hours=1 + n // len(sites)))
        copies.append((n, site.pk, *_spellings(site), at))
    originals = {model: ids for model, ids in _rows_of(capture).items() if ids}
    shifts = {model: _shift(model, ids) for model, ids in originals.items() if model._meta.auto_field}
    time_type = connection.data_types["DateTimeField"]
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE clone (n bigint, site bigint, host text, surt text, at {time_type})")
        for batch in batches(copies, 150):
            marks = ", ".join(["(%s, %s, %s, %s, %s)"] * len(batch))
            cursor.execute(f"INSERT INTO clone VALUES {marks}", [value for row in batch for value in row])
        for model, ids in originals.items():
            fields = model._meta.concrete_fields
            columns = ", ".join(connection.ops.quote_name(field.column) for field in fields)
            values = ", ".join(_value(field, capture, shifts) for field in fields)
            table = model._meta.db_table
            cursor.execute(
                f"WITH old AS MATERIALIZED (SELECT * FROM {table} WHERE {model._meta.pk.column} IN ({_listed(ids)})) "
                f"INSERT INTO {table} ({columns}) SELECT {values} FROM clone CROSS JOIN old"
            )
            reset_sequence(model)
        cursor.execute("DROP TABLE clone")
    # The copies came with their changes, so they are never due. Undoing that would leave dead index entries to count.
    with patch.object(versions, "timezone", Mock(now=lambda: None)):
        versions.notice(type(capture).objects.filter(site__in=sites))


def _listed(ids):
    return ", ".join(map(str, ids))


def _spellings(site):
    return urlsplit(site.url).hostname, url_key(site.url).partition(")")[0]


def _rows_of(capture):
    found = {}
    for label, ways in LARGE.items():
        rows = apps.get_model(label).objects.values_list("pk", flat=True)
        found[rows.model] = {pk for way in ways for pk in rows.filter(**{way: capture.pk})}
    return found


def _shift(model, ids):
    """What to add to an original's id, in SQL."""
    last = model.objects.aggregate(last=Max("pk"))["last"]
    return f"{last + 1 - min(ids)} + clone.n * {max(ids) - min(ids) + 1}"


def _value(field, capture, shifts):
    old = f"old.{connection.ops.quote_name(field.column)}"
    target = field.related_model or (field.model if field.primary_key else None)
    host, surt = _spellings(capture.site)
    if target in shifts:
        return f"{old} + {shifts[target]}"
    if field.name == "site":
        return "clone.site"
    if field.name in _UNIQUE and field.max_length:
        return f"substr('{FOLDER}/' || ({capture.pk} + {shifts[type(capture)]}) || '-' || {old}, 1, {field.max_length})"
    if field.name in ("url", "entry_url", "host"):
        return f"replace({old}, '{host}', clone.host)"
    if field.name in ("key", "opening_key"):
        return f"replace({old}, '{surt}', clone.surt)"
    if field.get_internal_type() == "DateTimeField" and field.name not in _NOT_MOVED:
        return f"CASE WHEN {old} IS NOT NULL THEN clone.at END"
    return old
