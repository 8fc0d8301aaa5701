"""Which WARC files a user may take whole, and under which names."""

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from access.bulk import may_have_closed_parts, open_captures
from access.decision import PUBLIC, none_of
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


def _is_open() -> Q:
    """A screenshot may show what lies in another of its capture's files, and an emptied file cannot be judged."""
    closed, own = closed_to(PUBLIC), Q(file=OuterRef("pk"))
    beside = WarcFile.objects.filter(capture=OuterRef(OuterRef("capture"))).exclude(pk=OuterRef(OuterRef("pk")))
    in_doubt = Q(capture=None) | may_have_closed_parts("capture__")
    holds_closed = in_doubt & (Q(Exists(closed.filter(own))) | Q(Exists(closed.filter(file__in=beside))))
    return Q(Exists(Resource.objects.filter(own)), none_of([holds_closed]))


def offered_files(user: Visitor) -> QuerySet[WarcFile]:
    """To staff, their collections' files. To a partner, those in which the public may see every resource."""
    staff = set(collections_for(user, Ability.VIEW).values_list("pk", flat=True))
    partner = set(collections_for(user, Ability.KNOW).values_list("pk", flat=True)) - staff
    revisited = Resource.objects.filter(original__file=OuterRef("pk"), capture__state=Capture.State.FINISHED)
    kept = Q(Exists(revisited))  # of a deleted capture
    as_staff = Q(capture__site__collection__in=staff) & (Q(capture__state=Capture.State.FINISHED) | kept)
    as_staff |= Q(source__collection__in=staff, source__state=WarcImport.State.FINISHED)
    as_partner = Q(Exists(open_captures().filter(pk=OuterRef("capture"))), capture__site__collection__in=partner)
    as_partner |= Q(source__collection__in=partner, source__state=WarcImport.State.FINISHED)
    as_partner &= holds_only_the_indexed(True) & _is_open()
    offered = [rule for ids, rule in ((staff, as_staff), (partner, as_partner)) if ids]
    return (
        WarcFile.objects.filter(Q(*offered, _connector=Q.OR), awaits_erasure=False)
        if offered
        else WarcFile.objects.none()
    )
