"""Editing and publishing records."""

from collections import Counter
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.decision import PUBLIC, Condition, Viewer, condition, listed
from access.launching import launch
from catalog.drafting import make_findable, refresh_stale
from catalog.models import Record
from catalog.signals import records_changed
from collection.batches import batches
from collection.models import Collection, Site
from collection.sites import set_published
from collection.text import printable
from collection.timeline import Actor, note
from collection.values import values_of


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


@transaction.atomic
def edit_record(record: Record, changes: dict[str, str], actor: Actor) -> None:
    """From now on, captures leave the changed fields alone."""
    if not changes:
        return
    for name, text in changes.items():
        setattr(record, name, printable(text))
    record.edited = sorted({*record.edited, *changes})
    record.updated_at = timezone.now()
    make_findable(record, values_of([record.site])[record.site_id])
    record.save(update_fields=[*changes, "edited", "sort_name", "keywords", "updated_at"])
    records_changed.send(Record, record_ids=[record.pk])
    names = ", ".join(str(Record._meta.get_field(name).verbose_name) for name in changes)  # type: ignore[union-attr]
    note([record.site_id], actor, "record-edited", _("Record edited: %(fields)s") % {"fields": names})


def publish(collection: Collection, records: QuerySet[Record], actor: Actor, *, launching: bool) -> Publication:
    """Publish the drafts among `records`, captured or not. They stay unseen until the collection is launched."""
    chosen = Record.objects.filter(pk__in=records.values("pk"), site__collection=collection, site__merged_into=None)
    refresh_stale(chosen)
    with transaction.atomic():
        site_ids = list(chosen.select_for_update(of=["self"]).values_list("site", "state").order_by("pk"))
        drafts = [pk for pk, state in site_ids if state == Record.State.DRAFT]
        now = timezone.now()
        for batch in batches(drafts):
            Record.objects.filter(site__in=batch).update(state=Record.State.PUBLISHED, updated_at=now)
        set_published(drafts, now)
        note(drafts, actor, "published", _("Record published"))
        records_changed.send(Record, record_ids=list(chosen.values_list("pk", flat=True)))
        if launching:
            launch(collection, actor)
    return _standing(len(drafts), [pk for pk, _state in site_ids])


def publish_collection(collection: Collection, actor: Actor) -> Publication:
    return publish(collection, Record.objects.all(), actor, launching=True)


def _standing(published: int, site_ids: list[int]) -> Publication:
    result = Publication(published, 0, Counter())
    for batch in batches(site_ids):
        reasons = Site.objects.filter(pk__in=batch).values_list(condition(), flat=True)
        result.closed.update(str(Condition(reason).label) for reason in reasons if reason != Condition.OPEN)
    result.open = len(site_ids) - result.closed.total()
    return result
