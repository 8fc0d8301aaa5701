"""The payloads that a site's earlier captures hold, so that an unchanged one is stored once, or even fetched once."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from acquisition.captures.closed_records import is_closed
from acquisition.models import Capture, Resource
from acquisition.worker import main_store
from collection.models import Site
from crawler.earlier import Copy, Earlier, Place
from crawler.index import Entry
from crawler.warc.writer import Original

REMEMBERED_CAPTURES = 3  # each passes its distrust on, but the last may have left no outcome


def sites_with_originals(site_ids: Iterable[int]) -> set[int]:
    sites = Site.objects.filter(Exists(_sources().filter(site=OuterRef("pk"))), pk__in=site_ids)
    return set(sites.values_list("pk", flat=True))


def recent_originals(capture: Capture) -> dict[str, Original]:
    """Return by digest the payloads of the last similar capture. Only one counts, so the cost does not grow."""
    if capture.is_test:  # it stands alone, and shows the site's true size
        return {}
    named = _recent_rows(capture).values_list(
        "digest", Coalesce("original__url", "url"), Coalesce("original__at", "at")
    )
    return {digest: Original(url, _warc_date(at)) for digest, url, at in named.iterator(5000)}


def recent_copies(capture: Capture) -> Earlier:
    """Return the URLs of the last similar capture for which a 304 will do: their originals are the site's, and open."""
    if capture.is_test:
        return Earlier()
    is_elsewhere = main_store.ALIAS in settings.STORAGES
    earlier = Earlier(settings.CAPTURES_DIR, main_store.open_in_main_store if is_elsewhere else None)
    crawled = Capture.objects.filter(site=capture.site_id, is_test=False, attempt__gt=0).exclude(pk=capture.pk)
    for each in crawled.order_by("-pk").only("attempt")[:REMEMBERED_CAPTURES]:
        with suppress(OSError, ValueError):
            earlier.learn_from(each.folder)
    is_sound = Q(original=None) | Q(
        original__capture__in=_sources().filter(site=capture.site_id, withheld=False),
        original__file__awaits_erasure=False,
    )
    rows = _recent_rows(capture).filter(is_sound, status=200, is_orphan=False)
    rows = rows.filter(capture__withheld=False, file__awaits_erasure=False)
    rows = rows.annotate(held_key=Coalesce("original__key", "key"), held_at=Coalesce("original__at", "at"))
    rows = rows.exclude(is_closed(OuterRef("held_key"), OuterRef("held_at")))
    places = ("file__name", "offset", "original__file__name", "original__offset")
    listed = rows.order_by("pk").values_list("url", "mime", "digest", "size", *places)
    for url, mime, digest, size, name, offset, original_name, original_offset in listed.iterator(5000):
        record = Place(sys.intern(name), offset)
        original = Place(sys.intern(original_name), original_offset) if original_name else record
        earlier.add(url, Copy(mime, digest, size, record, original))
    return earlier


def originals_of(site_id: int, revisits: list[Entry]) -> dict[Entry, int]:
    """Return for each revisit the id of the response that its record refers to, even in a deleted capture.

    If that was erased while the capture ran, another of the site's responses with the same payload stands in.
    """
    if not revisits:
        return {}
    holders = _sources(Capture.State.DELETED).filter(site=site_id)
    digests = {entry.digest for entry in revisits}
    responses = Resource.objects.filter(digest__in=digests, original=None, capture__in=holders)
    rows = responses.values_list("pk", "digest", "url", "at")
    ids = {(digest, url, _warc_date(at)): pk for pk, digest, url, at in rows}
    by_digest = {digest: pk for (digest, _url, _date), pk in ids.items()}
    found = {entry: ids.get((entry.digest, entry.refers_to, entry.refers_to_date)) for entry in revisits}
    return {entry: pk or by_digest[entry.digest] for entry, pk in found.items() if entry.digest in by_digest}


def _recent_rows(capture: Capture) -> QuerySet[Resource]:
    """Return the last similar capture's rows that have a payload which a revisit may refer to."""
    # A revisit names its original, so a capture that readers may see must not lean on one that signed in.
    earlier = _sources().filter(site=capture.site_id, signed_in=capture.signed_in).order_by("-pk").values("pk")
    if not capture.staff_only:  # nor on an unlisted one
        earlier = earlier.filter(staff_only=False)
    same = {f"crawl_settings__{name}": capture.crawl_settings[name] for name in ("scope", "max_hops")}
    alike = earlier.filter(halt="", **same)
    rows = Resource.objects.filter(capture=Coalesce(Subquery(alike[:1]), Subquery(earlier[:1])), size__gt=0)
    return rows.filter(Q(original=None) | Q(original__method="GET"), method="GET")  # see WarcWriter.write


def _sources(*more_states: str) -> QuerySet[Capture]:
    """Return the finished captures that were crawled here. Another tool may write digests and dates differently."""
    return Capture.objects.filter(state__in=[Capture.State.FINISHED, *more_states], is_test=False, attempt__gt=0)


def _warc_date(at: datetime) -> str:
    return at.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
