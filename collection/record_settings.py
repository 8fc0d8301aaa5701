"""What a collection and its sites hold for the sake of their public records."""

from datetime import date

from django.db import transaction
from django.utils.translation import gettext as _

from collection.models import Collection, ProducerType, Site
from collection.sites.states import announce_change, lock
from collection.timeline import Actor, note


@transaction.atomic
def set_active_site_unlinked(site: Site, unlinked: bool, actor: Actor, reason: str = "") -> None:
    """Unlink the live site, or link it again. An unlinked site's record gives its address, but not as a link."""
    lock(site)
    if site.active_site_unlinked != unlinked:
        site.active_site_unlinked = unlinked
        site.save(update_fields=["active_site_unlinked"])
        text = _("Active site unlinked") if unlinked else _("Active site linked again")
        note([site.pk], actor, "active-site", f"{text}: {reason}" if reason else text)
        announce_change([site.pk], actor)


def set_key_date(collection: Collection, day: date | None) -> None:
    collection.key_date = day
    collection.save(update_fields=["key_date"])


def set_record_patterns(producer_type: ProducerType, patterns: dict[str, str]) -> None:
    producer_type.record_patterns = patterns
    producer_type.save(update_fields=["record_patterns"])
