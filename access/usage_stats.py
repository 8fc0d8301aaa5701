"""Counting readers' use of the archive. A request only adds to a number in memory, which a thread stores later."""

import atexit
import re
import threading
import time
from collections import Counter, defaultdict
from datetime import date
from functools import cache

from django.db import connection, transaction
from django.db.models import F, Q
from django.http import HttpRequest
from django.utils import timezone

from access.models import Use
from access.policy.viewers import OWN_VIEWER, Viewer
from acquisition.worker.presence import surviving_faults
from collection.models import Collection, Site
from collection.permissions import Ability, collections_for
from core.batches import batches

STORE_EVERY_SECONDS = 10

Kind = Use.Kind
_Key = tuple[date, int | None, int | None, str]  # day, collection, site, kind

# Every browser begins with "Mozilla/". A robot that does too names itself, or gives an address.
_ROBOT = re.compile(r"(?<!cu)bot|crawl|spider|slurp|headless|lighthouse|preview|compatible;|http|@", re.IGNORECASE)

_lock = threading.Lock()
_waiting: Counter[_Key] = Counter()


def count(request: HttpRequest, viewer: Viewer, kind: Kind, of: Site | Collection | None) -> None:
    """Count one use of a public page, on either host, unless it is by staff or a robot."""
    if _is_reader(request, viewer):
        _add(kind, of)


def count_partners_download(request: HttpRequest, of: Site | Collection) -> None:
    """Count a partner's download, even by a program. One that is resumed has been counted already."""
    is_whole = request.method == "GET" and request.headers.get("Range", "bytes=0-").startswith("bytes=0-")
    collection_id = of.collection_id if isinstance(of, Site) else of.pk
    if is_whole and not collections_for(request.user, Ability.VIEW).filter(pk=collection_id).exists():
        _add(Kind.DOWNLOAD, of)


def store_counts() -> None:
    """Store the waiting counts. If the database does not take them, they wait for the next time."""
    with _lock:
        counts = _waiting.copy()
        _waiting.clear()
    try:
        for batch in batches(list(counts), 400):
            _store({key: counts[key] for key in batch})
            for key in batch:
                del counts[key]
    finally:
        with _lock:
            _waiting.update(counts)


def _is_reader(request: HttpRequest, viewer: Viewer) -> bool:
    meta = request.META
    agent = meta.get("HTTP_USER_AGENT", "")[:500]
    if request.method != "GET" or OWN_VIEWER in meta or "prefetch" in meta.get("HTTP_SEC_PURPOSE", ""):
        return False
    if not agent.startswith("Mozilla/") or _ROBOT.search(agent) or viewer.preview_site or viewer.launched_site:
        return False
    return not (hasattr(request, "user") and request.user.is_authenticated)  # the replay host has no sessions


def _add(kind: Kind, of: Site | Collection | None) -> None:
    day = timezone.localdate(timezone=timezone.get_default_timezone())
    with _lock:
        if isinstance(of, Site):
            _waiting[day, of.collection_id, of.pk, kind] += 1
            _waiting[day, of.collection_id, None, kind] += 1
        else:
            _waiting[day, of.pk if of else None, None, kind] += 1
        _start_storing()


@transaction.atomic
def _store(counts: dict[_Key, int]) -> None:
    days, collections, sites, _kinds = (set(values) - {None} for values in zip(*counts, strict=True))
    stored = Use.objects.filter(Q(site=None) | Q(site__in=sites), day__in=days)
    rows = {tuple(key): pk for pk, *key in stored.values_list("pk", "day", "collection", "site", "kind")}
    # One may have been deleted meanwhile.
    collections = {None, *Collection.objects.filter(pk__in=collections).values_list("pk", flat=True)}
    sites = {None, *Site.objects.filter(pk__in=sites).values_list("pk", flat=True)}
    new = []
    grown = defaultdict(list)
    for key, number in counts.items():
        day, collection, site, kind = key
        if key in rows:
            grown[number].append(rows[key])
        elif collection in collections and site in sites:
            new.append(Use(day=day, collection_id=collection, site_id=site, kind=kind, count=number))
    Use.objects.bulk_create(new)
    for number, ids in grown.items():
        Use.objects.filter(pk__in=ids).update(count=F("count") + number)


@cache
def _start_storing() -> None:
    """Start the storing thread. It is called at a process's first count, and so after the web server has forked."""

    def store() -> None:
        with surviving_faults():
            store_counts()
        connection.close()

    def keep_storing() -> None:
        while True:
            time.sleep(STORE_EVERY_SECONDS)
            store()

    threading.Thread(target=keep_storing, name="use", daemon=True).start()
    atexit.register(store)
