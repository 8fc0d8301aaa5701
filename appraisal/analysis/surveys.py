"""Keeping each site's readings, links and survey up to date with its captures."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from math import inf

from django.db import IntegrityError, transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from acquisition.links.site_matching import SiteMatcher
from acquisition.models import Capture
from acquisition.sweeps import Sweep
from appraisal.analysis import change_rates, risks
from appraisal.analysis.capture_reader import MAX_TARGETS, Outlink, Reader
from appraisal.models import Ranking, Reading, SiteLinks, Survey
from collection.buckets import ONCE, STANDARD
from collection.models import Bucket, Collection, Site
from core.batches import batches

COMPARED = 1000  # of a site's latest captures: six weeks of hourly ones
AT_ONCE = 200  # captures of one site that are read before anything is stored
RELINKED = 10  # of the latest captures, whose links are read again when a site is surveyed anew
_READ_FIELDS = [field.name for field in Reading._meta.fields if field.name not in ("capture", "is_kept")]


def readable() -> QuerySet[Capture]:
    return Capture.objects.filter(
        state__in=(Capture.State.FINISHED, Capture.State.FAILED), is_test=False, is_single_page=False
    )


def unread() -> QuerySet[Capture]:
    return readable().exclude(Exists(Reading.objects.filter(capture=OuterRef("pk"), url_count=OuterRef("url_count"))))


def sites_behind(sweep: Sweep | None = None) -> QuerySet[Site]:
    """Return the sites that have captures to read, in a sweep or at all, and those that are to be surveyed anew."""
    captures: QuerySet[Capture] = sweep.narrow(unread()) if sweep else unread()
    unlinked = Survey.objects.exclude(site__in=SiteLinks.objects.values("site"))
    behind = captures.values("site").union(unlinked.values("site"), _of_deleted().values("capture__site"))
    return Site.objects.filter(pk__in=behind)


def _of_deleted() -> QuerySet[Reading]:
    return Reading.objects.filter(capture__state=Capture.State.DELETED)


def touch(collection_id: int) -> None:
    """Note that the collection's suggestions are to be ranked again."""
    if not Ranking.objects.filter(pk=collection_id).update(version=F("version") + 1):
        Ranking.objects.bulk_create([Ranking(pk=collection_id)], ignore_conflicts=True)


def forget_links(site_ids: Iterable[int]) -> None:
    """Drop the links of sites whose captures have been removed or changed, so that they are surveyed anew."""
    SiteLinks.objects.filter(pk__in=list(site_ids)).delete()


def catch_up(
    collection: Collection,
    seconds: float = inf,
    report: Callable[[int], None] = lambda done: None,
    sweep: Sweep | None = None,
) -> bool:
    """Survey the sites that are behind. Return False if the time ran out first."""
    deadline = time.monotonic() + seconds
    matcher = None
    done = 0
    buckets = list(collection.buckets.filter(slug__in=STANDARD).exclude(slug=ONCE))
    while ids := list(sites_behind(sweep).filter(collection=collection).order_by("pk").values_list("pk", flat=True)):
        matcher = matcher or SiteMatcher(collection)
        for batch in batches(ids, 100):
            for site in Site.objects.filter(pk__in=batch).prefetch_related("seeds"):
                with suppress(IntegrityError):  # a capture was deleted meanwhile, and the next round does without it
                    _survey(site, matcher, buckets, deadline)
                done += 1
                report(done)
                if time.monotonic() > deadline:
                    return False
    return True


def _survey(site: Site, matcher: SiteMatcher, buckets: list[Bucket], deadline: float) -> None:
    seeds = [seed.url for seed in site.seeds.all()]
    deleted = _of_deleted().filter(capture__site=site)
    if deleted.exists():
        forget_links([site.pk])
        deleted.delete()
    captures = readable().filter(site=site)
    new = list(unread().filter(site=site).order_by(F("captured_at").asc(nulls_last=True), "pk")[:AT_ONCE])
    # Many sites are captured only once, so fingerprints wait until there is something to compare them with.
    has_several = len(new) > 1 or captures[:2].count() > 1
    if has_several:
        new = list(dict.fromkeys([*captures.filter(reading__rest_print=""), *new]))
    reader = Reader(matcher, site.pk, seeds, with_prints=has_several)
    if not (own := SiteLinks.objects.filter(pk=site.pk).first()):
        own = SiteLinks(site=site)
        for capture in _representative(captures.exclude(pk__in=[capture.pk for capture in new]).exclude(reading=None)):
            _read(reader, capture, own)
    readings: list[Reading] = []
    for capture in new:
        readings.append(_read(reader, capture, own))
        if time.monotonic() > deadline:
            break
    with transaction.atomic():
        # An erasure or a patch meanwhile means that what was read is no longer so.
        now = dict(captures.filter(pk__in=[reading.pk for reading in readings]).values_list("pk", "url_count"))
        if not reader.is_intact() or any(now.get(reading.pk) != reading.url_count for reading in readings):
            return
        Reading.objects.bulk_create(
            readings, update_conflicts=True, unique_fields=["capture"], update_fields=_READ_FIELDS
        )
        own.save()
        _judge(site, seeds, buckets)
        touch(site.collection_id)


def _representative(captures: QuerySet[Capture]) -> list[Capture]:
    """Return the first, the largest and the latest captures, in order of time."""
    finished = captures.filter(state=Capture.State.FINISHED).exclude(captured_at=None)
    chosen = {*finished.order_by("-captured_at")[:RELINKED]}
    if chosen:
        chosen |= {*finished.order_by("captured_at")[:1], *finished.order_by("-url_count", "-pk")[:1]}
    return sorted(chosen, key=lambda capture: (capture.captured_at, capture.pk))


def _read(reader: Reader, capture: Capture, own: SiteLinks) -> Reading:
    """Read a capture, and add its words and links to `own`."""
    reader.open(capture)
    reading, words = reader.read()
    if capture.state != Capture.State.FINISHED or capture.staff_only:  # a suggestion would pass its links on
        return reading
    if words and (not own.words or 2 * reading.pages >= own.most_pages):
        own.words, own.most_pages = " ".join(words), reading.pages
    links, urls = reader.links(), reader.urls
    is_older = own.read_to is not None and reading.at < own.read_to  # an import may come long after later captures
    own.read_to = own.read_to if is_older else reading.at
    for key, stored in own.links.items():
        known, seen = Outlink(*stored), links.pop(key, None)
        if seen:
            own.links[key] = (known if is_older else seen)._replace(first_seen=min(known.first_seen, seen.first_seen))
        elif not is_older and (known.page in urls or 2 * reading.pages >= own.most_pages > 0):
            own.links[key] = known._replace(is_current=False)
    room = max(0, MAX_TARGETS - len(own.links))
    added = islice(links.items(), room)
    own.links.update(((key, link._replace(is_current=False)) for key, link in added) if is_older else added)
    return reading


def _judge(site: Site, seeds: list[str], buckets: list[Bucket]) -> None:
    own = Reading.objects.filter(capture__site=site).defer("words")
    readings = list(own.order_by("-at", "-pk")[:COMPARED])[::-1]
    redundant = change_rates.redundant_among(readings)
    judged = readings[1:] if len(readings) == COMPARED else readings  # what came before the first is not at hand
    for verdict in (True, False):
        changed = [one.pk for one in judged if one.is_redundant != verdict and (one.pk in redundant) == verdict]
        for batch in batches(changed):
            Reading.objects.filter(pk__in=batch).update(is_redundant=verdict)
    survey = Survey.objects.select_for_update().filter(pk=site.pk).first() or Survey(site=site)
    change_rates.measure(survey, readings, buckets)
    latest = readable().filter(site=site).exclude(captured_at=None).order_by("-captured_at")
    entry_url, began_at = latest.values_list("entry_url", "crawl_settings__seeds").first() or ("", None)
    inbound = {sign: text for sign, text in survey.signs.items() if sign == Survey.Sign.INBOUND}
    risks.set_signs(survey, risks.signs_in(readings, seeds, entry_url if began_at and seeds else "") | inbound)
    survey.save()
