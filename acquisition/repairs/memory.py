"""What a site remembers of its repairs, for its later captures."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.content import read_body
from acquisition.models import Capture, RememberedRequest, Repair, RepairItem, Resource
from acquisition.repairs import closed
from collection.models import Site
from collection.timeline import Actor, note
from core.batches import batches
from crawler.asks import Ask
from crawler.capture.recall import MAX_PAGE_BYTES, anchors_in, changing_values
from crawler.outcome import read_outcome
from crawler.surt import url_key

MAX_PER_SITE = 1000
MAX_FAILURES = 3
GONE_AFTER = timedelta(days=30)

_COPIED = ("url", "page", "kind", "method", "headers", "body")


def remember(repair: Repair) -> None:
    """Remember what the reviewer's pages asked for and got. Call it once erasures have been applied to the patch."""
    capture = repair.patch.capture
    is_closed = closed.current_test()
    known = set(RememberedRequest.objects.filter(site=capture.site_id).values_list("likeness", flat=True))
    text_of = lru_cache(1)(lambda url: _text_of(capture, url))
    left_out = 0
    for item in repair.items.filter(is_asked=True, state=RepairItem.State.ADDED).order_by("page", "pk"):
        if is_closed(item.url):
            continue
        if item.likeness not in known and len(known) >= MAX_PER_SITE:
            left_out += 1
            continue
        known.add(item.likeness)
        ask = item.as_ask()
        fields = {name: getattr(item, name) for name in _COPIED}
        fields["anchors"] = anchors_in(text_of(item.page), ask) if changing_values(ask) else []
        fields |= {"is_for_members": capture.signed_in, "obtained_at": timezone.now(), "failures": 0}
        RememberedRequest.objects.update_or_create(fields, site_id=capture.site_id, likeness=item.likeness)
    if left_out:
        text = _("The site remembers at most %(limit)s requests from repairs. Not remembered: %(count)s.")
        note([capture.site_id], None, "repair-full", text % {"limit": f"{MAX_PER_SITE:,}", "count": f"{left_out:,}"})


def _text_of(capture: Capture, url: str) -> str:
    copies = capture.resources.filter(key=url_key(url), method="GET", status=200)
    page = copies.select_related("file", "original__file").order_by("at").first()
    with suppress(OSError):
        return read_body(page, MAX_PAGE_BYTES)[1].decode("latin-1") if page else ""
    return ""


def remembered_for(site_ids: Iterable[int]) -> dict[int, list[Ask]]:
    """Return the requests that captures are to make, by site."""
    rows = [row for ids in batches(site_ids) for row in RememberedRequest.objects.filter(site__in=ids).order_by("pk")]
    found = defaultdict(list)
    if rows:
        is_closed = closed.current_test()
        for row in rows:
            if not is_closed(row.url):
                found[row.site_id].append(row.as_ask())
    return dict(found)


def follow_captures(captures: list[Capture]) -> None:
    """Note which remembered requests these captures were answered, and forget those that are long gone."""
    finished = [capture for capture in captures if capture.state == Capture.State.FINISHED]
    for some in batches(finished):
        rows = RememberedRequest.objects.filter(site__in=[capture.site_id for capture in some])
        remembering = set(rows.values_list("site", flat=True).distinct())
        for capture in some:
            if capture.site_id in remembering:
                _follow_capture(capture)


def _follow_capture(capture: Capture) -> None:
    recalled: list[tuple[int, bool]] = []
    with suppress(OSError, ValueError):  # damage is for the indexer to report
        ended = read_outcome(capture.folder)
        recalled = ended[0].recalled if ended else []
    now = timezone.now()
    rows = RememberedRequest.objects.filter(site=capture.site_id)
    for some in batches(recalled):
        rows.filter(pk__in=[pk for pk, was_answered in some if was_answered]).update(obtained_at=now, failures=0)
        rows.filter(pk__in=[pk for pk, was_answered in some if not was_answered]).update(failures=F("failures") + 1)
    forget(capture.site_id, rows.filter(failures__gte=MAX_FAILURES, obtained_at__lt=now - GONE_AFTER), None)


@transaction.atomic
def forget(site_id: int, rows: QuerySet[RememberedRequest], actor: Actor) -> int:
    count = rows.filter(site=site_id).order_by().delete()[0]
    if count:
        text = ngettext("%s request from a repair was forgotten", "%s requests from repairs were forgotten", count)
        note([site_id], actor, "repair-forgotten", text % f"{count:,}")
    return count


def follow_merge(merged: Site, kept: Site) -> None:
    own = RememberedRequest.objects.filter(site=kept)
    others = RememberedRequest.objects.filter(site=merged)
    room = max(MAX_PER_SITE - own.count(), 0)
    moving = others.exclude(likeness__in=own.values("likeness")).order_by("-obtained_at").values_list("pk", flat=True)
    for ids in batches(list(moving[:room])):
        others.filter(pk__in=ids).update(site=kept)
    others.delete()


def follow_erasure(resources: list[Resource], capture_ids: set[int]) -> None:
    """Drop the requests that name an erased address, and those that an erased page made, which may quote it."""
    keys = {resource.key for resource in resources}
    sites = Capture.objects.filter(pk__in=capture_ids).values("site")
    remembered = RememberedRequest.objects.filter(site__in=sites)
    for rows in (remembered, RepairItem.objects.filter(repair__patch__capture__site__in=sites)):
        named = list(rows.values_list("pk", "url", "page"))
        for ids in batches(pk for pk, url, page in named if url_key(url) in keys or url_key(page) in keys):
            rows.model.objects.filter(pk__in=ids).delete()
