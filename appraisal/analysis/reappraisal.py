"""Captures that may not be worth their storage: the dormant, the off-topic and the redundant."""

from collections import defaultdict
from typing import NamedTuple

from django.db import models, transaction
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Sum
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from acquisition.models import Capture
from appraisal.discovery.words import OFF_TOPIC, Topic
from appraisal.models import Reading
from collection.models import Collection
from collection.timeline import Actor, note
from core.batches import batches
from qa.models import Finding

MIN_SITES = 5  # before a collection has a topic that a site can be off
MIN_WORDS = 15


class Ground(models.TextChoices):
    DORMANT = "dormant", gettext_lazy("Dormant")
    OFF_TOPIC = "off-topic", gettext_lazy("Off topic")
    REDUNDANT = "redundant", gettext_lazy("Redundant")


class Storage(NamedTuple):
    """The space that the listed captures take up, except for those that are to be kept."""

    captures: int
    bytes: int
    by_ground: list[tuple[str, int]]


def _findings(*codes: str) -> QuerySet[Finding]:
    return Finding.objects.filter(code__in=codes, accepted=False)


def having(ground: str) -> Q:
    """Return a filter for the readings that are listed on this ground."""
    tests = {
        Ground.DORMANT: Q(capture__in=_findings("dormant").values("capture")),
        Ground.OFF_TOPIC: Q(is_off_topic=True) | Q(capture__in=_findings("content-drift", "parked").values("capture")),
        Ground.REDUNDANT: Q(is_redundant=True),
    }
    return tests[Ground(ground)]


def doubtful() -> QuerySet[Reading]:
    """Return the readings that are listed on any ground, including those that a curator has chosen to keep."""
    any_ground = having(Ground.DORMANT) | having(Ground.OFF_TOPIC) | having(Ground.REDUNDANT)
    # Asked for the finished ones, SQLite would begin with every capture.
    unfinished = [state for state in Capture.State if state != Capture.State.FINISHED]
    return Reading.objects.filter(any_ground).exclude(capture__state__in=unfinished).defer("prints", "words")


def with_grounds(readings: QuerySet[Reading]) -> QuerySet[Reading]:
    """Annotate the findings' summaries that `grounds_of` needs."""

    def summary(*codes: str) -> Subquery:
        return Subquery(_findings(*codes).filter(capture=OuterRef("capture")).values("summary")[:1])

    return readings.annotate(dormancy=summary("dormant"), drift=summary("content-drift", "parked"))


def grounds_of(reading: Reading) -> dict[Ground, str]:
    strange = _("Its words have little in common with those of the collection's other sites.")
    same = _("Apart from dates, counters and tokens, it is the same as the capture before it.")
    grounds = {
        Ground.DORMANT: reading.dormancy,  # type: ignore[attr-defined]
        Ground.OFF_TOPIC: reading.drift or (reading.is_off_topic and strange),  # type: ignore[attr-defined]
        Ground.REDUNDANT: reading.is_redundant and same,
    }
    return {ground: text for ground, text in grounds.items() if text}


def storage_in(collection: Collection) -> Storage:
    listed = doubtful().filter(capture__site__collection=collection, is_kept=False)
    each = {one.name: Sum("stored_bytes", filter=having(one), default=0) for one in Ground}
    sums = listed.aggregate(captures=Count("pk"), bytes=Sum("stored_bytes", default=0), **each)
    return Storage(sums["captures"], sums["bytes"], [(str(ground.label), sums[ground.name]) for ground in Ground])


def mark_off_topic(collection: Collection, topic: Topic) -> None:
    """Judge the new captures, and again those that seemed off topic, since the topic grows."""
    if topic.site_count < MIN_SITES:
        return
    readings = Reading.objects.filter(capture__site__collection=collection)
    changed = defaultdict(list)
    open_to_doubt = readings.filter(Q(is_off_topic=None) | Q(is_off_topic=True))
    for pk, text, before in open_to_doubt.values_list("pk", "words", "is_off_topic").iterator(2000):
        words = text.split()
        verdict = len(words) >= MIN_WORDS and topic.fit_among_others(words) < OFF_TOPIC * topic.usual_fit
        if verdict != before:
            changed[verdict].append(pk)
    for verdict, ids in changed.items():
        for batch in batches(ids):
            Reading.objects.filter(pk__in=batch).update(is_off_topic=verdict)


@transaction.atomic
def keep(readings: QuerySet[Reading], actor: Actor, *, kept: bool = True) -> int:
    """Take captures off the list, or put them back."""
    changing = Reading.objects.filter(pk__in=readings.values("pk"), is_kept=not kept)
    rows = list(changing.values_list("pk", "capture__site"))
    for batch in batches(pk for pk, _site in rows):
        Reading.objects.filter(pk__in=batch).update(is_kept=kept)
    by_site = defaultdict(list)
    for pk, site in rows:
        by_site[site].append(pk)
    text = (
        _("Reappraised and marked to keep: capture %s") if kept else _("Put back on the reappraisal list: capture %s")
    )
    for site, ids in by_site.items():
        shown = ", ".join(map(str, sorted(ids)[:50]))
        note([site], actor, "reappraised", text % (f"{shown}…" if len(ids) > 50 else shown))
    return len(rows)
