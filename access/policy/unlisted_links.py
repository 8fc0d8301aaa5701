"""What an unlisted link opens, and revoking it."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, Value, When
from django.utils import timezone
from django.utils.translation import gettext as _

from access.models import SharedPage, UnlistedLink
from access.policy.decision import (
    Condition,
    Viewer,
    by_link,
    enterable_captures,
    entry_rules,
    visible_captures,
)
from access.signals import access_changed
from acquisition.models import Capture
from collection.audit.watching import changing
from collection.timeline import Actor, note


def viewer_by_page_key(key: str, level: int) -> Viewer | None:
    """Return the viewer who has one page's key, or None if the key is unknown or revoked."""
    page = SharedPage.objects.filter(key=key, link__revoked_at=None).first()
    if not (page and page.capture_id):
        return None
    shared = frozenset([page.capture_id])
    return Viewer(level, only_capture=page.capture_id, shared=shared, public_only=page.public_only)


def neighbours_of(key: str) -> dict[int, str]:
    """Return, by capture, the keys of the other pages that a page's link has from the same site.

    Other sites' are left out, so that one site's scripts learn nothing of what else the link holds.
    """
    page = SharedPage.objects.get(key=key)
    pages = page.link.pages.filter(capture__site__captures__shared_pages=page, public_only=page.public_only)
    return dict(pages.exclude(key=key).values_list("capture", "key"))


def shown_by(link: UnlistedLink, level: int) -> set[int]:
    """Return the ids of the captures that a link lists for someone at this level."""
    pages = SharedPage.objects.filter(link=link, link__revoked_at=None).exclude(capture=None)
    shown: set[int] = set()
    for public_only in (True, False):
        if ids := frozenset(pages.filter(public_only=public_only).values_list("capture", flat=True)):
            shown |= open_at_front(Viewer(level, shared=ids, public_only=public_only), ids)
    return shown


def open_at_front(viewer: Viewer, capture_ids: Iterable[int]) -> set[int]:
    """Return those of the captures whose entry page the viewer may replay, and that still hold it."""
    ids = list(capture_ids)
    held = enterable_captures(viewer).filter(pk__in=ids, opens_at=F("entry_url")).values_list("pk", flat=True)
    return set(held).intersection(visible_captures(viewer).filter(pk__in=ids).values_list("pk", flat=True))


def conditions_of(link: UnlistedLink) -> dict[int, Condition]:
    """Return, by capture, the first thing that keeps its entry page from a member of the public who has the link."""
    conditions: dict[int, Condition] = {}
    for public_only in (True, False):
        viewer = Viewer(shared=frozenset(), public_only=public_only)
        closing = by_link(viewer, entry_rules(viewer), "") | {Condition.ERASED: Q(entry_page__is_erased=True)}
        captures = Capture.objects.filter(shared_pages__link=link, shared_pages__public_only=public_only)
        cases = (When(test, then=Value(reason.value)) for reason, test in closing.items())
        rows = captures.values_list("pk", Case(*cases, default=Value(Condition.OPEN.value)))
        conditions |= {pk: Condition(reason) for pk, reason in rows}
    return conditions


def share_alongside(capture: Capture, new_id: int) -> None:
    """Add a page's new capture to the working links that have its earlier one."""
    pages = capture.shared_pages.filter(link__revoked_at=None).exclude(link__pages__capture=new_id)
    for page in list(pages):
        page.link.pages.create(url=page.url, site_id=page.site_id, capture_id=new_id, public_only=page.public_only)


@transaction.atomic
def revoke(links: QuerySet[UnlistedLink], actor: Actor) -> int:
    """End these links for good, and return how many still worked. Their captures stay."""
    working = UnlistedLink.objects.filter(pk__in=links.values("pk"), revoked_at=None)
    chosen = list(working.select_for_update().order_by("pk"))
    for link in chosen:
        row = UnlistedLink.objects.filter(pk=link.pk)
        with changing(row):
            row.update(revoked_at=timezone.now(), revoked_by=actor)
        site_ids = set(link.pages.exclude(capture=None).values_list("capture__site", flat=True))
        note(site_ids, actor, "link-revoked", _("The unlisted link no. %d was revoked") % link.pk)
    if chosen:
        access_changed.send(UnlistedLink, site_ids=[], actor=actor)  # the public sees no more or less
    return len(chosen)
