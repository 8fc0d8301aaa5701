"""Which WARC files a user may take whole, and under which names."""

from collections.abc import Iterator, Mapping

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from access.policy.bulk import BulkDecision, Ids, among
from access.policy.decision import PUBLIC, Viewer, closed_resources, none_of, visible_captures
from access.policy.listings import shown_listings
from acquisition.models import Capture, ImportedRendering, RecordSpan, Resource, WarcFile, WarcImport
from collection.models import Site
from collection.permissions import Ability, Visitor, collections_for
from core.batches import batches
from core.db.id_lists import ids_of
from preservation.models import Erasure
from preservation.packages.selection import closed_to


def public_name(file: WarcFile) -> str:
    """Return a name that is unique in the archive: clients use one folder, and other tools' names may repeat."""
    return f"{file.pk}-{file}" if file.source_id else str(file)


def address_of(file: WarcFile) -> str:
    return settings.APP_URL + reverse("preservation:wasapi_file", args=[file.pk, public_name(file)])


def holds_only_the_indexed(for_partners: bool) -> Q:
    """Match the files with no records beyond the index: none erased, deleted, or too damaged to be judged."""
    deleted = RecordSpan.objects.filter(file=OuterRef("pk")).exclude(capture__state=Capture.State.FINISHED)
    sound = Q(~Exists(deleted), _is_cleared())
    return sound & (Q(source=None) | Q(_shows_nothing_closed(), source__problems=[])) if for_partners else sound


def _shows_nothing_closed() -> Q:
    """Match the files whose imported renderings are all of pages in wholly open captures, wherever those lie."""
    closed = closed_to(PUBLIC).filter(capture__in=_renderings_of(OuterRef(OuterRef("pk"))).values("page__capture"))
    return Q(~Exists(_renderings_of(OuterRef("pk")).filter(page=None)), ~Exists(closed))


def _renderings_of(file: OuterRef) -> QuerySet[ImportedRendering]:
    return ImportedRendering.objects.filter(file=file)


def offered_files(user: Visitor) -> QuerySet[WarcFile]:
    """Return to staff their collections' files, and to a partner those in which the public may see every resource.

    Each is judged by itself, so ask only about a few.
    """
    staff, partner = _collections_of(user)
    offered = [_staff_files(staff)] if staff else []
    homes = _listed_homes(staff, partner)
    if partner or homes:
        offered.append(_open_files(partner, homes, among(BulkDecision().captures_in_doubt())))
    return _held().filter(Q(*offered, _connector=Q.OR)) if offered else WarcFile.objects.none()


def offered_in_parts(user: Visitor) -> Iterator[QuerySet[WarcFile]]:
    """Yield the same files, each once, for a list. Only those that may hold something closed are judged one by one."""
    staff, partner = _collections_of(user)
    if staff:
        yield _held().filter(_staff_files(staff))
    homes = _listed_homes(staff, partner)
    if partner or homes:
        decision = BulkDecision()
        captures = decision.open_captures(pk__in=Site.objects.filter(Q(collection__in=partner) | Q(pk__in=homes)))
        in_doubt = among(decision.captures_in_doubt())
        yield _held().filter(_can_be_judged(), capture__in=captures.exclude(pk__in=in_doubt))
        others = WarcFile.objects.values_list("pk", "capture")
        doubtful = dict(others.filter(capture__in=in_doubt).union(others.filter(_imported(partner))))
        if cleared := among(_holding_nothing_closed(doubtful)):
            # As a CASE, so that the database puts it to these files alone.
            yield _held().filter(~none_of([_of_open_captures(partner, homes)]), pk__in=cleared)


def _holding_nothing_closed(captures: Mapping[int, int | None]) -> list[int]:
    """Of some files, each given with its capture, return those in whose own and fellow files all is open."""
    closed: set[int] = set()
    for batch in batches(captures):
        closed.update(closed_resources(PUBLIC).filter(file__in=batch).values_list("file", flat=True).distinct())
    tainted = {captures[pk] for pk in closed} - {None}
    return [pk for pk, capture in captures.items() if pk not in closed and capture not in tainted]


def _collections_of(user: Visitor) -> tuple[set[int], set[int]]:
    """Return the ids of the user's collections as staff, and as a partner."""
    staff = set(collections_for(user, Ability.VIEW).values_list("pk", flat=True))
    return staff, set(collections_for(user, Ability.KNOW).values_list("pk", flat=True)) - staff


def listings_for(user: Visitor) -> QuerySet[Site]:
    """Return the listings by which the user's collections show other collections' sites."""
    return _listings(*_collections_of(user))


def _listings(staff: set[int], partner: set[int]) -> QuerySet[Site]:
    return shown_listings(Viewer(staff_of=frozenset(staff))).filter(collection__in=staff | partner)


def _listed_homes(staff: set[int], partner: set[int]) -> Ids:
    """Return the sites whose files the user gets as a partner would, only because their collections list them."""
    return among(ids_of(_listings(staff, partner).exclude(listing_of__collection__in=staff | partner), "listing_of"))


def _held() -> QuerySet[WarcFile]:
    return WarcFile.objects.filter(_is_cleared())


def _is_cleared() -> Q:
    """Match the files that no erasure has yet to cut or to search."""
    unsearched = Erasure.unsearched_files.through.objects.filter(warcfile=OuterRef("pk"))
    return Q(~Exists(unsearched), awaits_erasure=False)


def _imported(collections: set[int]) -> Q:
    return Q(source__collection__in=collections, source__state=WarcImport.State.FINISHED)


def _staff_files(collections: set[int]) -> Q:
    revisited = Resource.objects.filter(original__file=OuterRef("pk"), capture__state=Capture.State.FINISHED)
    held = Q(capture__state=Capture.State.FINISHED) | Q(Exists(revisited))  # or what is kept of a deleted capture
    return (Q(capture__site__collection__in=collections) & held) | _imported(collections)


def _open_files(collections: set[int], homes: Ids, in_doubt: Ids) -> Q:
    """Match the files of wholly open captures: a screenshot may show what lies in another of its capture's files."""
    together = WarcFile.objects.filter(Q(pk=OuterRef(OuterRef("pk"))) | Q(capture=OuterRef(OuterRef("capture"))))
    closed = closed_to(PUBLIC).filter(file__in=together)
    none_closed = Q(none_of([(Q(capture=None) | Q(capture__in=in_doubt)) & Q(Exists(closed))]))
    return _of_open_captures(collections, homes) & none_closed


def _of_open_captures(collections: set[int], homes: Ids) -> Q:
    """Match the files that a partner may have, if none of their resources is closed."""
    theirs = Q(site__collection__in=collections) | Q(site__in=homes)
    captured = Exists(visible_captures(PUBLIC).filter(theirs, pk=OuterRef("capture")))
    return (Q(captured) | _imported(collections)) & _can_be_judged()


def _can_be_judged() -> Q:
    """Match the files whose index shows all that they hold. An emptied file is not one."""
    return holds_only_the_indexed(True) & Q(Exists(Resource.objects.filter(file=OuterRef("pk"))))
