"""Closing URLs across the whole archive, and opening them again. Nothing is deleted."""

from collections import defaultdict
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.utils import timezone
from django.utils.translation import gettext as _

from access.models import EntryPage, Span, Takedown
from access.policy import entry_pages, surt_ranges
from access.policy.rules import spans_over
from access.replay.links import typed_url
from access.signals import access_changed
from acquisition.embedded_films import descriptions
from acquisition.models import Resource
from collection.audit.watching import changing
from collection.models import Collection
from collection.timeline import Actor, note
from core.batches import batches
from core.text import printable
from crawler.embeds.addresses import description_url
from crawler.surt import url_key

_TERMS = ("url", "extent", "captured_from", "captured_until", "spares_reading_room", "reason")


def drafted(collection: Collection, actor: Actor, *, url: str, reason: str, **details: Any) -> Takedown:
    """Return a checked takedown that is not saved yet. Raises ValidationError.

    `details` are further fields of Takedown. `url` may be a replay address, and may end in * or begin with *.
    """
    text = url.strip()
    if text.endswith("*") or text.startswith("*."):
        details["extent"] = Takedown.Extent.DOMAIN if text.startswith("*.") else Takedown.Extent.PREFIX
    try:
        url = typed_url(text.removeprefix("*.").rstrip("*"))
    except ValidationError as error:
        raise ValidationError({"url": error.messages}) from None
    takedown = Takedown(collection=collection, url=url, reason=printable(reason).strip(), created_by=actor, **details)
    takedown.full_clean(exclude=["created_by", "lifted_by", "lifted_at"])
    for name in ("captured_from", "captured_until"):
        day = getattr(takedown, name)
        if day and not 1900 < day.year < 3000:
            raise ValidationError({name: _("Enter a year from 1901 to 2999.")})
    if (takedown.captured_from or date.min) > (takedown.captured_until or date.max):
        raise ValidationError({"captured_until": _("The last day comes before the first.")})
    if takedown.extent == Takedown.Extent.SITE and not surt_ranges.sites_at(collection, url).exists():
        raise ValidationError({"extent": _("No site of this collection has this address as its front page.")})
    return takedown


def same_in_force(draft: Takedown) -> Takedown | None:
    terms = {name: getattr(draft, name) for name in _TERMS}
    return draft.collection.takedowns.filter(lifted_at=None, **terms).first()


@transaction.atomic
def take_down(collection: Collection, actor: Actor, *, url: str, reason: str, **details: Any) -> Takedown:
    """Make the takedown that `drafted` describes. If the very same is in force, return that one."""
    takedown = drafted(collection, actor, url=url, reason=reason, **details)
    Collection.objects.select_for_update(no_key=True).get(pk=collection.pk)  # a double click's second half waits here
    if same := same_in_force(takedown):
        return same
    put_in_force(takedown, surt_ranges.of_takedown(takedown))
    return takedown


def put_in_force(takedown: Takedown, spans: list[Span]) -> None:
    """Save a takedown with its spans. Call it inside a transaction."""
    takedown.save()
    for span in spans:
        span.takedown = takedown
    Span.objects.bulk_create(spans)
    entry_pages.refresh(EntryPage.objects.filter(capture__in=covered_by(takedown).values("capture")))
    _announce(takedown, takedown.created_by, _("Taken down: %(url)s (%(extent)s)"))


@transaction.atomic
def cover_new_films(scope: Q) -> None:
    """Extend the takedowns of embeds to films that have just come. A platform gives their files new addresses."""
    in_force = Takedown.objects.filter(lifted_at=None)
    arrived = list(descriptions(scope)) if in_force.exists() else []
    if not arrived:
        return
    takedowns = in_force.in_bulk()
    naming = defaultdict(set)
    for takedown in takedowns.values():
        naming[url_key(description_url(takedown.url))].add(takedown.pk)
    for film in arrived:
        spans = spans_over(Value(film.key)).filter(takedown__in=in_force)
        for pk in naming[film.key].union(spans.values_list("takedown", flat=True)).intersection(takedowns):
            takedown = takedowns[pk]
            known = set(takedown.spans.values_list("low", "high", "parameter"))
            ranges = [keys for keys in surt_ranges.of_films([film]) if keys not in known]
            Span.objects.bulk_create(surt_ranges.takedown_spans(takedown, ranges))


@transaction.atomic
def lift(takedown: Takedown, actor: Actor) -> bool:
    """Lift the takedown. Return False if it had been lifted already."""
    stored = Takedown.objects.filter(pk=takedown.pk)
    if not stored.select_for_update().filter(lifted_at=None):
        return False
    with changing(stored):
        stored.update(lifted_at=timezone.now(), lifted_by=actor)
    _announce(takedown, actor, _("Takedown lifted: %(url)s (%(extent)s)"))
    capture_ids = set(covered_by(takedown).values_list("capture", flat=True).distinct())
    takedown.spans.all().delete()
    for batch in batches(capture_ids):
        entry_pages.refresh(EntryPage.objects.filter(capture__in=batch))
    takedown.refresh_from_db()
    return True


def covered_by(takedown: Takedown) -> QuerySet[Resource]:
    ranges = surt_ranges.around_spans(takedown.spans.all())
    exact = Exists(spans_over(OuterRef("key"), OuterRef("at")).filter(takedown=takedown))
    return Resource.objects.filter(ranges, exact) if ranges else Resource.objects.none()


def site_ids_under(takedown: Takedown) -> set[int]:
    """Return the sites that hold anything at the addresses of a takedown, which need not be saved."""
    named = surt_ranges.named_by(takedown) + surt_ranges.exactly(description_url(takedown.url))
    ranges = surt_ranges.in_ranges((keys.low, keys.high) for keys in named)
    return set(Resource.objects.filter(ranges).values_list("capture__site", flat=True).distinct())


def _announce(takedown: Takedown, actor: Actor, text: str) -> None:
    """Note the change on the sites' timelines, but not its reason, since other collections' staff read those."""
    site_ids = list(covered_by(takedown).values_list("capture__site", flat=True).distinct())
    note(site_ids, actor, "takedown", text % {"url": takedown.url, "extent": takedown.get_extent_display().lower()})
    access_changed.send(Takedown, site_ids=site_ids, actor=actor, takedown=takedown)
