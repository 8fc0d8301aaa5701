"""Which WARC files a user may take whole, and under which names."""

from collections.abc import Callable

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from access.bulk import BulkDecision, among
from access.decision import PUBLIC, none_of, visible_captures
from acquisition.models import Capture, Resource, Span, WarcFile, WarcImport
from collection.permissions import Ability, Visitor, collections_for
from preservation.selection import closed_to


def public_name(file: WarcFile) -> str:
    """Unique in the archive, since clients put all files into one folder. Other tools' names may repeat."""
    return f"{file.pk}-{file}" if file.source_id else str(file)


def address_of(file: WarcFile) -> str:
    return settings.APP_URL + reverse("preservation:wasapi_file", args=[file.pk, public_name(file)])


def holds_only_the_indexed(for_partners: bool) -> Q:
    """A file may hold more than the index shows: records that are erased, deleted, or too damaged to be judged."""
    deleted = Span.objects.filter(file=OuterRef("pk")).exclude(capture__state=Capture.State.FINISHED)
    sound = Q(~Exists(deleted), awaits_erasure=False)
    return sound & (Q(source=None) | Q(source__problems=[])) if for_partners else sound


def offered_files(user: Visitor) -> QuerySet[WarcFile]:
    """To staff, their collections' files. To a partner, those in which the public may see every resource.

    Each is judged in full, so ask only about a few.
    """
    return _offered(user, _open_files)


def all_offered_files(user: Visitor) -> QuerySet[WarcFile]:
    """The same, for a list. Only the files that may hold something closed are judged in full."""
    return _offered(user, _all_open_files)


def _offered(user: Visitor, open_in: Callable[[set[int]], Q]) -> QuerySet[WarcFile]:
    staff = set(collections_for(user, Ability.VIEW).values_list("pk", flat=True))
    partner = set(collections_for(user, Ability.KNOW).values_list("pk", flat=True)) - staff
    offered = [rule(ids) for ids, rule in ((staff, _staff_files), (partner, open_in)) if ids]
    if not offered:
        return WarcFile.objects.none()
    return WarcFile.objects.filter(Q(*offered, _connector=Q.OR), awaits_erasure=False)


def _imported(collections: set[int]) -> Q:
    return Q(source__collection__in=collections, source__state=WarcImport.State.FINISHED)


def _staff_files(collections: set[int]) -> Q:
    revisited = Resource.objects.filter(original__file=OuterRef("pk"), capture__state=Capture.State.FINISHED)
    held = Q(capture__state=Capture.State.FINISHED) | Q(Exists(revisited))  # or what is kept of a deleted capture
    return (Q(capture__site__collection__in=collections) & held) | _imported(collections)


def _open_files(collections: set[int]) -> Q:
    """A screenshot may show what lies in another of its capture's files."""
    captured = Exists(visible_captures(PUBLIC).filter(pk=OuterRef("capture"), site__collection__in=collections))
    beside = WarcFile.objects.filter(capture=OuterRef(OuterRef("capture"))).exclude(pk=OuterRef(OuterRef("pk")))
    closed = closed_to(PUBLIC)
    none_closed = Q(~Exists(closed.filter(file=OuterRef("pk"))), ~Exists(closed.filter(file__in=beside)))
    return (Q(captured) | _imported(collections)) & _can_be_judged() & none_closed


def _can_be_judged() -> Q:
    """An emptied file cannot."""
    return holds_only_the_indexed(True) & Q(Exists(Resource.objects.filter(file=OuterRef("pk"))))


def _all_open_files(collections: set[int]) -> Q:
    decision = BulkDecision()
    captures = decision.open_captures().filter(site__collection__in=collections)
    in_doubt = among(decision.captures_in_doubt())
    imported = WarcFile.objects.filter(_imported(collections))
    ids = [*WarcFile.objects.filter(capture__in=in_doubt).values_list("pk", flat=True)]
    ids += imported.values_list("pk", flat=True)
    is_open = ~none_of([_open_files(collections)])  # as a CASE, so that it is put to these files alone
    judged = WarcFile.objects.filter(is_open, pk__in=among(ids)).values_list("pk", flat=True)
    sure = Q(capture__in=captures) & ~Q(capture__in=in_doubt) & _can_be_judged()
    return sure | Q(pk__in=among(judged))
