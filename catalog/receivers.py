from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.db.models.signals import post_save, pre_save
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext as _

from access.policy import revisits
from access.policy.surt_ranges import reach_further
from access.signals import access_changed
from acquisition.models import Capture
from acquisition.signals import capture_divided, captures_finished, content_erased
from catalog.drill.layouts import copy_layouts
from catalog.models import Record
from catalog.records import showings
from catalog.records.derived_fields import Composer
from catalog.records.editions import inherit_imports
from catalog.records.edits import edits_left_out, inherit_edits
from catalog.records.erased_words import forget_uploads
from catalog.records.publication import withdraw
from catalog.records.refresh import draft_records, follow_access, forget_pages, recompose
from catalog.rewriting import show_progress
from catalog.signals import publication_changed
from catalog.tasks import SPACING_SECONDS, refresh_records
from collection.models import Collection, ProducerType, Site
from collection.signals import (
    listings_changed,
    setup_copied,
    site_merged,
    site_moved,
    sites_approved,
    sites_changed,
    sites_described,
    sites_made_private,
)
from collection.timeline import Actor, note
from core.batches import batches
from core.jobs import enqueue_on_commit

# By model: the way to it from a record, and the fields of it that records are made from.
_SET_UP: dict[type[Model], tuple[str, tuple[str, ...]]] = {
    Collection: ("site__collection", ("title", "key_date", "starts_on", "ends_on")),
    ProducerType: ("site__producer__type", ("name", "personal", "record_patterns")),
}


@receiver(setup_copied)
def follow_copy(source: Collection, collection: Collection, **kwargs: Any) -> None:
    copy_layouts(source, collection)


@receiver(publication_changed)
def review_revisits(**kwargs: Any) -> None:
    """An imported revisit may name a page of another site, and is linked to it only while that is open too."""
    revisits.review_for([])


@receiver(sites_approved)
def draft_on_approval(site_ids: list[int], **kwargs: Any) -> None:
    draft_records(site_ids)


@receiver(sites_described)
def fill_from_list(site_ids: list[int], **kwargs: Any) -> None:
    recompose(Record.objects.filter(site__in=site_ids), Composer())


@receiver(sites_made_private)
def withdraw_private(site_ids: list[int], actor: Actor, **kwargs: Any) -> None:
    withdraw(Record.objects.filter(site__in=site_ids), actor)


@receiver(captures_finished)
def refresh_after_captures(captures: list[Capture], **kwargs: Any) -> None:
    refresh_after_change([capture.site_id for capture in captures])


@receiver(content_erased)
def forget_uploaded_words(capture_ids: set[int], **kwargs: Any) -> None:
    forget_uploads(Site.objects.filter(captures__in=capture_ids))


@receiver([content_erased, capture_divided])
def forget_erased_words(capture_ids: set[int], **kwargs: Any) -> None:
    forget_pages(Record.objects.filter(source__in=capture_ids))
    enqueue_on_commit(refresh_records)


@receiver(site_merged)
def refresh_after_merge(merged: Site, kept: Site, actor: Actor, **kwargs: Any) -> None:
    if old := Record.objects.filter(site=merged).first():
        record = Record.objects.get(site=kept)
        if old.state == Record.State.WITHDRAWN and record.state != old.state:  # raising undoes the whole merge
            message = _(
                "This site's record is withdrawn, and its captures would open with the other site's. "
                "If that is intended, publish the record again, and then merge."
            )
            raise ValidationError(message)
        inherit_edits(old, record, actor)
        inherit_imports(old, record)
        if merged.collection_id != kept.collection_id and (lines := edits_left_out(old, record)):
            text = _("What a cataloguer wrote in the joined site's record, and this record does not show")
            note([kept.pk], actor, "edited", text, f"{text}: {'; '.join(lines)}")
    refresh_after_access_change([merged.pk, kept.pk])
    refresh_after_change([kept.pk])


@receiver(site_moved)
def recompose_after_move(site: Site, **kwargs: Any) -> None:
    """Do it at once: a pattern may have put the name of a collection that is not launched into the record."""
    recompose(Record.objects.filter(site=site), Composer())


@receiver(access_changed)
def refresh_after_access_change(site_ids: list[int], **kwargs: Any) -> None:
    concerned = [Q()] if reach_further(site_ids) else [Q(site__in=batch) for batch in batches(site_ids)]
    marked = sum(follow_access(Record.objects.filter(each)) for each in concerned)
    for batch in batches(site_ids):
        records = Record.objects.filter(site__in=batch)
        records.exclude(public_since=None).update(updated_at=timezone.now())
        marked += records.filter(Exists(Capture.objects.filter(site=OuterRef("site")))).update(stale=True)  # for dates
    if marked:
        enqueue_on_commit(refresh_records)


@receiver([access_changed, publication_changed, listings_changed])
def follow_showings(site_ids: list[int], **kwargs: Any) -> None:
    showings.follow_sites(site_ids)


@receiver(site_moved)
def follow_move(site: Site, source: Collection, **kwargs: Any) -> None:
    """Rewrite the record at once, or the drill search would go on showing it in the collection that it has left."""
    showings.note_former_home(site, source)
    recompose(Record.objects.filter(site=site), Composer())
    showings.follow_sites([site.pk])


@receiver([sites_changed, listings_changed])
def refresh_after_change(site_ids: list[int], **kwargs: Any) -> None:
    _mark([Record.objects.filter(site__in=batch) for batch in batches(site_ids)])


@receiver(pre_save, sender=Collection)
@receiver(pre_save, sender=ProducerType)
def notice_set_up_change(sender: type[Model], instance: Any, **kwargs: Any) -> None:
    names = _SET_UP[sender][1]
    before = instance.pk and sender._default_manager.filter(pk=instance.pk).values_list(*names).first()
    instance.changes_records = bool(before) and before != tuple(getattr(instance, name) for name in names)


@receiver(post_save, sender=Collection)
@receiver(post_save, sender=ProducerType)
def refresh_after_set_up_change(sender: type[Model], instance: Any, **kwargs: Any) -> None:
    if instance.changes_records:
        records = Record.objects.filter(**{_SET_UP[sender][0]: instance})
        _mark([records])
        show_progress(instance, list(records.order_by("pk").values_list("pk", flat=True)))


def _mark(groups: list[QuerySet[Record]]) -> None:
    is_asked_for = Record.objects.filter(stale=True).exists()  # one task serves them all, or else its next run does
    if sum(records.update(stale=True) for records in groups) and not is_asked_for:
        enqueue_on_commit(refresh_records, SPACING_SECONDS)
