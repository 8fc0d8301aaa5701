"""Making one site of two."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Contact, FieldValue, FormerName, Producer, Site, SitePassword
from collection.signals import site_merged
from collection.site_seeds import settle_main_seed
from collection.sites import announce_change, described, line_of_successors, lock, reindex
from collection.text import folded
from collection.timeline import Actor, note

# A site may be merged only into one that has come at least as far, or its captures would stop or be hidden.
_STANDING = {"rejected": 0, "nominated": 1, "inactive": 2, "approved": 3}


@transaction.atomic
def merge_sites(merged: Site, kept: Site, actor: Actor) -> None:
    """`kept` gains the other's seeds, tags, notes, contacts and name, and any value that it lacks.

    `merged` stays as a pointer to it, with its own timeline. The other apps move what they hold on `site_merged`.
    """
    for site in sorted((merged, kept), key=lambda site: site.pk):
        lock(site)
    check_merge(merged, kept)
    note([merged.pk], actor, "merged", _("Merged into %(site)s") % {"site": described(kept)})
    note([kept.pk], actor, "merged-in", _("%(site)s was merged into this site") % {"site": described(merged)})
    merged.seeds.update(site=kept)
    if not SitePassword.objects.filter(site=kept).exists():
        SitePassword.objects.filter(site=merged).update(site=kept)
    SitePassword.objects.filter(site=merged).delete()
    if merged.producer != kept.producer:
        _join_producers(merged, kept.producer)
    _fill_in(merged.field_values.all(), kept.field_values.all(), kept.producer, site=kept)
    kept.high_priority |= merged.high_priority
    kept.tags = sorted({*kept.tags, *merged.tags})
    kept.notes = "\n\n".join(filter(None, dict.fromkeys((kept.notes, merged.notes))))
    kept.save(update_fields=["high_priority", "tags", "notes"])
    _move_links(merged, kept)
    merged.state, merged.merged_into = Site.State.MERGED, kept
    merged.save(update_fields=["state", "merged_into"])
    settle_main_seed(kept, actor)
    site_merged.send(Site, merged=merged, kept=kept, actor=actor)
    announce_change(list(kept.producer.sites.exclude(pk=merged.pk).values_list("pk", flat=True)), actor)
    reindex([merged.pk])


def check_merge(merged: Site, kept: Site) -> None:
    if merged == kept:
        raise ValidationError(_("A site cannot be merged into itself."))
    if merged.collection_id != kept.collection_id:
        raise ValidationError(_("Only sites of one collection can be merged."))
    if _STANDING.get(kept.state, -1) < max(_STANDING.get(merged.state, 0), 1):
        message = _("%(kept)s is %(state)s. Approve or reactivate it first, or merge the other way round.")
        raise ValidationError(message % {"kept": kept, "state": kept.get_state_display().lower()})


def _join_producers(merged: Site, kept: Producer) -> None:
    old = merged.producer
    if old.sites.exclude(pk=merged.pk).exclude(state=Site.State.MERGED).exists():
        return  # it has another site, so it is a producer in its own right
    kept.name, kept.type_id, kept.listed = kept.name or old.name, kept.type_id or old.type_id, kept.listed or old.listed
    kept.sort_name = kept.name_for_sorting()
    kept.save()
    known = {"", folded(kept.name), *kept.former_names.values_list("sort_name", flat=True)}
    names = list(old.former_names.values_list("name", "until"))
    # Former names are published, and nobody has vouched for one that was only typed into a nomination.
    if old.listed or merged.state in Site.COLLECTED:
        names.insert(0, (old.name, timezone.localdate()))
    FormerName.objects.bulk_create(
        FormerName(producer=kept, name=name, until=until) for name, until in names if folded(name) not in known
    )
    had = set(kept.contacts.values_list("kind", "address"))
    new = [contact.pk for contact in old.contacts.all() if (contact.kind, contact.address) not in had]
    Contact.objects.filter(pk__in=new).update(producer=kept)
    _fill_in(old.field_values.all(), kept.field_values.all(), kept, producer=kept)
    old.sample_entries.update(producer=kept)
    Producer.objects.filter(pk=old.pk).update(merged_into=kept)


def _fill_in(offered: QuerySet[FieldValue], held: QuerySet[FieldValue], of: Producer, **owner: object) -> None:
    lacking = offered.filter(field__producer_type=of.type_id).exclude(field__in=held.values("field"))
    copies = list(lacking.order_by("pk"))
    for row in copies:
        row.pk = None
        for name, value in owner.items():
            setattr(row, name, value)
    FieldValue.objects.bulk_create(copies)


def _move_links(merged: Site, kept: Site) -> None:
    merged.merged_sites.update(merged_into=kept)
    heir = kept.successor if kept.successor not in (None, merged) else merged.successor
    merged.predecessors.update(successor=kept)
    Site.objects.filter(pk=merged.pk).update(successor=None)
    Site.objects.filter(pk=kept.pk).update(successor=heir)
    kept.refresh_from_db()
    if kept in line_of_successors(Site.objects.get(pk=kept.pk)):
        kept.successor = None
        kept.save(update_fields=["successor"])
