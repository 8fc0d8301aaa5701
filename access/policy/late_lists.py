"""Sorting imported captures again when a seed list comes after their files, so that the order changes nothing.

A private seed's spans close only its own directory. Its pictures and documents elsewhere are closed by being in its
site's captures, and only the files say which those are. So what may hold them is withheld until they have been read.
"""

import logging
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from access.models import Sorting, Span
from access.policy.rules import added_by_import, private
from access.policy.surt_ranges import MAX_RANGES, in_ranges
from access.policy.withholding import set_withheld
from acquisition.imports.division import Shares, Survey, divide
from acquisition.imports.matching import location_of
from acquisition.models import Capture, Resource, WarcImport
from acquisition.sweeps import change_of
from collection.models import Collection, Seed, Site
from collection.timeline import Actor
from core.batches import batches
from core.db.id_lists import among, ids_of
from core.jobs import enqueue_on_commit, stopping
from crawler.surt import url_key

RETRY_AFTER = timedelta(hours=1)

log = logging.getLogger(__name__)


def hold_for_private_seeds(site_ids: list[int], actor: Actor) -> None:
    """Withhold the imported captures that may hold what belongs to these sites, which have just become private."""
    collections = Site.objects.filter(pk__in=site_ids).values("collection")
    _ask(_imported().filter(site__collection__in=collections), site_ids, actor)
    # What was imported for a listed site lies with its home, where only that collection's curators can release it.
    elsewhere = Capture.objects.filter(imports__collection__in=collections).exclude(site__collection__in=collections)
    for capture in Capture.objects.filter(pk__in=among(_holding_pages_of(site_ids, elsewhere))):
        set_withheld(capture, True, _("The collection that imported it says that it holds a private seed."), actor)


@transaction.atomic
def follow_list(collection: Collection, actor: Actor) -> None:
    """Have the captures sorted whose files came before some of the sites. The whole list is stored by now."""
    captures = _imported().filter(site__collection=collection)
    first = collection.warc_imports.order_by("uploaded_at").values_list("uploaded_at", flat=True).first()
    if not first:
        return
    site_ids = _listed_since(collection, first)
    if newest := Site.objects.filter(pk__in=among(site_ids)).aggregate(at=Max("created_at"))["at"]:
        earlier = captures.filter(Exists(WarcImport.objects.filter(captures=OuterRef("pk"), uploaded_at__lt=newest)))
        _ask(earlier.exclude(sorting__asked_at__gt=newest), site_ids, actor)
    _start(captures)


def follow_old_lists() -> None:
    """Sort, once, what an earlier version left unsorted when private seeds came after their files."""
    with change_of("late lists", "sorted") as is_first_time:
        if is_first_time:
            for collection in Collection.objects.filter(pk__in=Site.objects.filter(private()).values("collection")):
                follow_list(collection, None)


def follow_import(source: WarcImport) -> None:
    """Have an import's captures sorted, if a list came while it waited or ran."""
    if site_ids := _listed_since(source.collection, source.uploaded_at):
        captures = _imported().filter(imports=source)
        _ask(captures, site_ids, source.uploaded_by)
        _start(captures)


def _imported() -> QuerySet[Capture]:
    """Return the captures that imports made. A deleted one is among them, since it can be brought back."""
    imports = WarcImport.objects.filter(captures=OuterRef("pk"), crawl=None, collection=OuterRef("site__collection"))
    states = (Capture.State.FINISHED, Capture.State.DELETED)
    return Capture.objects.filter(Exists(imports), state__in=states).exclude(private("site__"))


def _stand_ins() -> QuerySet[Site]:
    """Return the sites that an import added for want of a seed, and that nobody has taken up."""
    earlier = WarcImport.objects.filter(captures__site=OuterRef("pk"), uploaded_at__lte=OuterRef("created_at"))
    return Site.objects.filter(added_by_import(), Exists(earlier))


def _listed_since(collection: Collection, since: datetime) -> list[int]:
    sites = collection.sites.filter(created_at__gt=since, merged_into=None).exclude(state=Site.State.REJECTED)
    return list(ids_of(sites.exclude(added_by_import())))


def _ask(captures: QuerySet[Capture], site_ids: list[int], actor: Actor) -> None:
    """Note which of the captures may hold records of these sites, and withhold those where a site is private."""
    if not captures.exists():
        return
    closed = list(ids_of(Site.objects.filter(private(), pk__in=among(site_ids))))
    at_risk = _on_hosts_of(closed, captures) | _holding_pages_of(closed, captures)
    unpublished = captures.filter(site__published_at=None, site__permission=None)
    reason = _("It may hold files of a private seed. It opens again by itself, once those have been moved out of it.")
    for ids in batches(sorted(at_risk | _on_hosts_of(site_ids, unpublished))):
        for capture in Capture.objects.filter(pk__in=ids):
            asked = {"asked_at": timezone.now(), "asked_by": actor, "due_at": None, "is_done": False}
            if capture.pk in at_risk and not capture.withheld:
                set_withheld(capture, True, reason, actor)
                asked["releases"] = True
            Sorting.objects.update_or_create(capture=capture, defaults=asked)


def _on_hosts_of(site_ids: list[int], captures: QuerySet[Capture]) -> set[int]:
    """Return the captures of stand-ins for these sites' hosts, or for hosts to which their seeds led."""
    stand_ins = dict(_stand_ins().filter(pk__in=captures.values("site")).values_list("pk", "url"))
    if not stand_ins:
        return set()
    urls = list(Seed.objects.filter(site__in=among(site_ids)).values_list("url", flat=True))
    homes = {location_of(url).home for url in urls}
    found = {pk for pk, url in stand_ins.items() if location_of(url).home in homes}
    rows = Resource.objects.filter(capture__site__in=among(stand_ins)).exclude(redirect="")
    for keys in batches(map(url_key, urls)):
        found.update(rows.filter(key__in=keys).values_list("capture__site", flat=True))
    return set(ids_of(captures.filter(site__in=among(found))))


def _holding_pages_of(site_ids: list[int], captures: QuerySet[Capture]) -> set[int]:
    spans = Span.objects.filter(site__in=among(site_ids)).exclude(kind=Span.Kind.OVERRIDE)
    ranges = list(spans.values_list("low", "high"))
    rows = Resource.objects.values_list("capture", flat=True).distinct()
    holding = {pk for some in batches(ranges, MAX_RANGES) for pk in rows.filter(in_ranges(some))}
    return set(ids_of(captures.filter(pk__in=among(holding))))


def _start(captures: QuerySet[Capture]) -> None:
    if Sorting.objects.filter(is_done=False, capture__in=captures).update(due_at=timezone.now()):
        enqueue_on_commit("access.tasks.sort_captures")


def sort_next() -> bool:
    """Sort the waiting captures of one collection. Return False if none is due."""
    is_finished = Exists(Capture.objects.filter(pk=OuterRef("pk"), state=Capture.State.FINISHED))
    due = Sorting.objects.filter(is_finished, is_done=False, due_at__lte=timezone.now())
    first = due.order_by("due_at").first()
    if not first:
        return False
    collection = first.capture.site.collection
    sortings = list(due.filter(capture__site__collection=collection).select_related("capture").order_by("pk"))
    site_of = {each.pk: each.capture.site_id for each in sortings}
    survey = Survey(collection, site_of, ids_of(_stand_ins().filter(pk__in=among(set(site_of.values())))))
    unread: set[int | None] = set()
    for file in survey.files():
        if stopping.is_set():
            return False
        try:
            survey.read(file)
        except (OSError, ValidationError) as error:
            unread.update(file.spans.values_list("capture", flat=True))
            log.warning("The captures in %s cannot be sorted yet: %s", file, error)
    made: set[int] = set()
    for sorting in sortings:
        unchanged = Sorting.objects.filter(pk=sorting.pk, is_done=False, due_at=sorting.due_at)
        if sorting.pk in unread:
            unchanged.update(due_at=timezone.now() + RETRY_AFTER)
        else:
            made.update(_sort(unchanged, survey.shares.pop(sorting.pk, {}), made))
    return True


@transaction.atomic
def _sort(unchanged: QuerySet[Sorting], shares: Shares, made: set[int]) -> list[int]:
    """Carry out one sorting, unless a list has come since its files were read. Return the captures that took part."""
    sorting = unchanged.select_for_update().first()
    finished = Capture.objects.select_for_update().filter(state=Capture.State.FINISHED)
    capture = finished.filter(pk=sorting.pk).first() if sorting else None
    if not sorting or not capture:
        return []
    actor = sorting.asked_by
    takers = []
    if moving := {pk: shares[pk] for pk in ids_of(_may_take_from(capture.site).filter(pk__in=among(shares)))}:
        joinable = Capture.objects.filter(pk__in=among(made))
        takers = divide(capture, moving, capture.withheld and not sorting.releases, joinable, actor)
        sorting.divided_at = timezone.now()
        done = [Sorting(capture=each, asked_at=sorting.asked_at, is_done=True) for each in takers]
        Sorting.objects.bulk_create(done, ignore_conflicts=True)
    # A patch has no imported file to say for which page it fetched a picture.
    is_in_doubt = bool(takers) and capture.files.exists()
    if sorting.releases and not is_in_doubt and capture.resources.exists():
        set_withheld(capture, False, _("It has been sorted, and holds no files of a private seed."), None)
    Sorting.objects.filter(pk=sorting.pk).update(
        is_done=True, due_at=None, releases=False, divided_at=sorting.divided_at
    )
    return [each.pk for each in takers]


def _may_take_from(site: Site) -> QuerySet[Site]:
    """Return the sites that may take its records. Nothing opens by that, and only what is private closes."""
    is_undecided = _stand_ins().filter(pk=site.pk, published_at=None, permission=None).exists()
    takers = private() | Q(published_at=None, listing_of=None) if is_undecided else private()
    return Site.objects.filter(takers, merged_into=None, collection=site.collection_id)
