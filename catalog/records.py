"""Publishing and withdrawing records."""

from collections import Counter
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.decision import PUBLIC, Condition, Viewer, condition, listed
from access.launching import launch
from catalog.drafting import note_public, refresh_stale
from catalog.headings import one_line
from catalog.models import Record
from catalog.models.records import MAX_TITLE, UNMERGED
from collection.batches import batches
from collection.models import Collection, Site
from collection.permissions import Ability, Visitor, collections_for
from collection.sites import set_published
from collection.timeline import Actor, note


@dataclass
class Publication:
    """What publishing did, and where it leaves the sites concerned."""

    published: int
    open: int
    closed: Counter[str]  # by reason

    def __str__(self) -> str:
        parts = [
            ngettext("Published %d record.", "Published %d records.", self.published) % self.published,
            ngettext("%d site is open to the public;", "%d sites are open to the public;", self.open) % self.open,
            ngettext("%d stays closed", "%d stay closed", self.closed.total()) % self.closed.total(),
        ]
        reasons = "; ".join(f"{count}: {reason}" for reason, count in self.closed.most_common())
        return " ".join(parts) + (f" ({reasons})." if reasons else ".")


def public_records(viewer: Viewer = PUBLIC) -> QuerySet[Record]:
    """A restricted site's record is public too."""
    return Record.objects.filter(listed(viewer, "site__"))


def readable_records(user: Visitor) -> QuerySet[Record]:
    """Staff can read their own collections' drafts."""
    own = Q(site__collection__in=collections_for(user, Ability.VIEW))
    return with_sites(Record.objects.filter(own | listed(PUBLIC, "site__")))


def with_sites(records: QuerySet[Record]) -> QuerySet[Record]:
    """With what catalog.description reads."""
    return records.select_related("site__collection", "site__producer__type")


def publish(
    collection: Collection, records: QuerySet[Record], actor: Actor, *, launching: bool, withdrawn_too: bool = False
) -> Publication:
    """Publish the drafts among `records`, captured or not. They stay unseen until the collection is launched."""
    chosen = records.filter(UNMERGED, site__collection=collection)
    due = {Record.State.DRAFT, Record.State.WITHDRAWN} if withdrawn_too else {Record.State.DRAFT}
    refresh_stale(chosen)
    with transaction.atomic():
        rows = list(chosen.select_for_update(of=["self"]).values_list("pk", "site", "state").order_by("pk"))
        sites = {pk: site_id for pk, site_id, state in rows if state in due}
        _move(sites, Record.State.PUBLISHED, "")
        note(sites.values(), actor, "published", _("Record published"))
        if launching:
            launch(collection, actor)
    return _standing(len(sites), [site_id for _pk, site_id, _state in rows])


@transaction.atomic
def withdraw(records: QuerySet[Record], actor: Actor, reason: str = "") -> int:
    """Take those that are published from the public, with their sites. Their addresses then give `reason`."""
    if len(reason := one_line(reason)) > MAX_TITLE:
        raise ValidationError({"reason": _("Write at most %d characters.") % MAX_TITLE})
    chosen = records.filter(UNMERGED, state=Record.State.PUBLISHED)
    sites = dict(chosen.select_for_update(of=["self"]).order_by("pk").values_list("pk", "site"))
    _move(sites, Record.State.WITHDRAWN, reason)
    note(sites.values(), actor, "withdrawn", _("Record withdrawn: %s") % reason if reason else _("Record withdrawn"))
    return len(sites)


def _move(sites: dict[int, int], state: str, reason: str) -> None:
    """`sites` are by record."""
    now = timezone.now()
    set_published(sites.values(), now if state == Record.State.PUBLISHED else None)
    for batch in batches(sites):
        Record.objects.filter(pk__in=batch).update(state=state, withdrawal_note=reason, updated_at=now)
        note_public(Record.objects.filter(pk__in=batch))


def publish_collection(collection: Collection, actor: Actor) -> Publication:
    return publish(collection, Record.objects.all(), actor, launching=True)


def _standing(published: int, site_ids: list[int]) -> Publication:
    result = Publication(published, 0, Counter())
    for batch in batches(site_ids):
        reasons = Site.objects.filter(pk__in=batch).values_list(condition(), flat=True)
        result.closed.update(str(Condition(reason).label) for reason in reasons if reason != Condition.OPEN)
    result.open = len(site_ids) - result.closed.total()
    return result
