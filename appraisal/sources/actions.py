"""Adding, changing and removing sources, and letting their links into the “once” bucket."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.schedule.holds import collection_hold, midnight_in, today_in
from appraisal.discovery import suggestions
from appraisal.models import Mention, SharedLink, Source
from appraisal.sources import shared_links
from appraisal.sources.post_exports import read_export
from collection.audit.watching import changing
from collection.models import Collection
from collection.sites.seed_keys import clean_seed
from collection.timeline import note
from core.encodings import EncodingError

MAX_SOURCES = 500
UNMATCHED_KEPT = timedelta(days=30)


def with_counts(sources: QuerySet[Source]) -> QuerySet[Source]:
    return sources.annotate(link_count=Count("mentions__link", distinct=True, filter=Q(mentions__matches=True)))


def save_feed(source: Source) -> Source:
    """Check and save a feed. A new or changed one is read at once."""
    try:
        source.url = clean_seed(source.url.strip().replace("feed://", "http://", 1))
    except ValidationError as error:
        raise ValidationError({"url": error}) from None
    if source.collection.sources.filter(url=source.url).exclude(pk=source.pk).exists():
        raise ValidationError({"url": _("This feed is already being watched.")})
    return save_source(source)


def save_source(source: Source) -> Source:
    """Save a source's settings, leaving alone the fields that a worker writes."""
    before = Source.objects.filter(pk=source.pk).first()
    source.due_at = None if source.is_paused else timezone.now()
    if not before:
        _require_room(source.collection)
        source.save()
        return source
    fields = ["url", "name", "keywords", "minutes", "daily_cap", "least_authors", "is_paused", "due_at"]
    if source.url != before.url:
        afresh = {"validators": {}, "state": "waiting", "message": "", "failures": 0, "tried_at": None}
        vars(source).update(afresh)
        fields += afresh
    source.save(update_fields=fields)
    if source.keywords != before.keywords:
        shared_links.rematch(source.mentions.all())
    return source


def add_export(source: Source, content: bytes, encoding: str = "") -> Source:
    """Save a new source with its posts. Raises ValidationError for `file`, or for `encoding` if that is needed."""
    _require_room(source.collection)
    try:
        export = read_export(content, encoding)
    except EncodingError as error:
        raise ValidationError({"encoding": error}) from None
    except ValidationError as error:
        raise ValidationError({"file": error}) from None
    source.state = Source.State.READ
    source.message = " ".join(export.remarks)
    source.read_at = timezone.now()
    source.save()
    shared_links.store_posts(source, export.posts)
    read_now(Source.objects.filter(pk=source.pk))  # its links are still to be followed
    return source


def read_now(sources: QuerySet[Source]) -> int:
    return _update(sources, is_paused=False, due_at=timezone.now(), tried_at=None)


def pause(sources: QuerySet[Source]) -> int:
    return _update(sources, is_paused=True, due_at=None)


def _update(sources: QuerySet[Source], **values: object) -> int:
    rows = Source.objects.filter(pk__in=list(sources.values_list("pk", flat=True)))
    with changing(rows):
        return rows.update(**values)


@transaction.atomic
def remove(source: Source) -> None:
    """Delete a source with its posts and undecided links. The sites that were nominated from it stay."""
    shared_links.drop_mentions(source.mentions.all(), source.collection_id)
    source.delete()


def forget_unmatched() -> None:
    """Delete a feed's old posts that do not match. They are kept for a while in case its keywords change."""
    old = Mention.objects.filter(matches=False, at__lt=timezone.now() - UNMATCHED_KEPT).exclude(source__url="")
    for collection_id in set(old.values_list("source__collection", flat=True).distinct()):
        shared_links.drop_mentions(old.filter(source__collection=collection_id), collection_id)


def admitted_today(source: Source) -> int:
    collection = source.collection
    return source.admitted.filter(decided_at__gte=midnight_in(collection, today_in(collection))).count()


@transaction.atomic
def admit(source: Source) -> int:
    """Approve the source's best links that have been visited and found alive, as far as today's cap allows."""
    collection = Collection.objects.select_for_update().get(pk=source.collection_id)
    room = source.daily_cap - admitted_today(source)
    if room <= 0 or source.is_paused or collection_hold(collection):
        return 0
    mentions = Mention.objects.filter(source=source, link=OuterRef("pk"), matches=True)
    links = shared_links.ranked_links(collection).filter(
        Exists(mentions), state=SharedLink.State.OPEN, author_count__gte=source.least_authors, problem=""
    )
    new = links.exclude(visited_at=None).exclude(key__in=collection.seeds.values("key"))
    ids = list(new.values_list("pk", flat=True)[:room])
    if not ids:
        return 0
    chosen = SharedLink.objects.filter(pk__in=ids)
    made = suggestions.nominate(collection, chosen, None, and_approve=True)
    chosen.update(admitted_by=source)
    text = _("Approved automatically by the source “%(source)s”, which may add %(cap)d a day")
    note(
        [nomination.site_id for nomination in made],
        None,
        "admitted",
        text % {"source": source, "cap": source.daily_cap},
    )
    return len(made)


def admit_all() -> None:
    for source in Source.objects.filter(daily_cap__gt=0, is_paused=False).select_related("collection").order_by("pk"):
        admit(source)


def _require_room(collection: Collection) -> None:
    if collection.closed_at:
        raise ValidationError(_("This collection is closed, and takes no new sources."))
    if collection.sources.count() >= MAX_SOURCES:
        raise ValidationError(_("A collection can have at most %d sources. Remove one first.") % MAX_SOURCES)
