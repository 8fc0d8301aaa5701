"""A repair's requests: taking them from the reviewer's pages, and finding what they brought."""

import hashlib
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.index.loader import resource_from
from acquisition.models import Repair, RepairItem, Resource, WarcFile
from acquisition.repairs import closed
from acquisition.repairs.switch import switch_off
from acquisition.warc_files import stored_name
from crawler.asks import MAX_BODY_BYTES, rule_against
from crawler.index import Entry
from crawler.warc.writer import OPEN_SUFFIX

MAX_ASKED = 2000
MAX_A_MINUTE = 600
MAX_UNDER_WAY = 100
RETRY_AFTER = timedelta(seconds=30)

State = RepairItem.State


def digest_of(*parts: object) -> str:
    return hashlib.sha1(repr(parts).encode(), usedforsecurity=False).hexdigest()


def find(repair: Repair, digest: str, likeness: str) -> RepairItem | None:
    items = RepairItem.objects.filter(Q(repair=repair, digest=digest) | Q(repair=repair, likeness=likeness))
    return min(items, key=lambda item: (item.state != State.ADDED, item.digest != digest), default=None)


def ask_for(item: RepairItem) -> RepairItem | None:
    """Save a new request, or return it unsaved if it must wait its turn. None says that Repair takes no more."""
    repair = item.repair
    asked = repair.items.filter(is_asked=True).aggregate(
        total=Count("*"),
        recent=Count("pk", filter=Q(at__gt=timezone.now() - timedelta(minutes=1))),
        under_way=Count("pk", filter=Q(state__in=RepairItem.UNDER_WAY)),
    )
    if asked["total"] >= MAX_ASKED:
        why = _("Repair was switched off, because the pages had made %s requests.") % f"{MAX_ASKED:,}"
        switch_off(Repair.objects.filter(pk=repair.pk), why)
        return None
    if asked["recent"] >= MAX_A_MINUTE or asked["under_way"] >= MAX_UNDER_WAY:
        return item
    item.rule = _rule_against(item)
    if item.rule:  # what was typed into a form is not kept
        item.state = State.REFUSED
        item.body = b""
        item.headers = {}
    with transaction.atomic():
        RepairItem.objects.bulk_create([item], ignore_conflicts=True)  # another thread may be saving it too
        if item.rule:
            recount(repair)
    return item


def _rule_against(item: RepairItem) -> str:
    if len(item.body) > MAX_BODY_BYTES:
        return "long-request"
    return "closed" if closed.current_test()(item.url) else rule_against(item.as_ask())


def retry_if_due(item: RepairItem) -> None:
    """Ask again for what failed a while ago, since the reviewer may have reloaded the page for that purpose."""
    now = timezone.now()
    if item.state == State.FAILED and item.at < now - RETRY_AFTER:
        RepairItem.objects.filter(pk=item.pk, state=State.FAILED).update(state=State.WAITING, is_asked=True, at=now)
        item.state = State.WAITING


def recount(repair: Repair) -> None:
    counts = repair.items.aggregate(
        added_count=Count("pk", filter=Q(state=State.ADDED)),
        refused_count=Count("pk", filter=Q(state__in=[State.FAILED, State.REFUSED])),
    )
    Repair.objects.filter(pk=repair.pk).update(**counts)
    vars(repair).update(counts)


def resource_of(repair: Repair, item: RepairItem | None) -> Resource | None:
    """Return an unsaved row for what an item brought. Until the patch ends, its record is in no index."""
    if not (item and item.state == State.ADDED and repair.patch.is_under_way) or repair.is_discarded:
        return None
    if closed.current_test()(item.url):  # since it was fetched
        return None
    entry = Entry(**item.entry or {})
    names = (entry.filename + OPEN_SUFFIX, entry.filename)
    path = next((path for path in map(repair.patch.folder.joinpath, names) if path.exists()), None)
    return resource_from(entry, repair.patch.capture_id, WarcFile(pk=0, name=stored_name(path))) if path else None
