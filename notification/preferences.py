"""A collection's settings for notices."""

from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from access.models import Answer
from collection.models import Collection, Site
from notification.models import Letter, LetterKind, NoticeSettings


def settings_of(collection: Collection) -> NoticeSettings:
    return NoticeSettings.objects.filter(collection=collection).first() or NoticeSettings(collection=collection)


def first_letter(collection: Collection) -> LetterKind:
    asks = collection.policy in (Collection.Policy.OPT_IN, Collection.Policy.LEGAL_DEPOSIT)
    return LetterKind.PERMISSION if asks else LetterKind.NOTICE


@transaction.atomic
def copy_settings(source: Collection, collection: Collection) -> None:
    """Copy the settings and letters, but not automatic notice: a person must switch that on for each collection."""
    if kept := NoticeSettings.objects.filter(collection=source).first():
        kept.collection, kept.automatic = collection, False
        kept.save(force_insert=True)
    wordings: Any = source.letters.values("kind", "language", "subject", "text")
    Letter.objects.bulk_create(Letter(collection=collection, **each) for each in wordings)


def refused_capture(site_ids: list[int]) -> dict[int, str]:
    """Return, by site id, why a refusal blocks capture. See acquisition.captures.blockers."""
    said = Q(permission__answer=Answer.REFUSED, permission__override=None)
    said |= Q(listing_of__permission__answer=Answer.REFUSED, listing_of__permission__override=None)
    refused = Site.objects.filter(said, pk__in=site_ids, collection__notice_settings__refusal_stops_capture=True)
    reason = _("The owner has refused, and this collection does not capture such sites.")
    return dict.fromkeys(refused.values_list("pk", flat=True), reason)
