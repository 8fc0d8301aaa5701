"""What an import says of itself. Orphans are counted when it is read, since a later file may bring their originals."""

from typing import Any

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.models import Capture, Resource, WarcImport
from collection.models import Site


def with_orphans(sources: QuerySet[WarcImport]) -> QuerySet[WarcImport]:
    """Annotate the orphaned revisits, as `problems_of` needs."""
    unlinked = Resource.objects.filter(is_orphan=True, file__source=OuterRef("pk"))
    orphans = unlinked.filter(reference__named=None)
    return sources.annotate(
        orphan_count=_count(orphans),
        barred_count=_count(unlinked.filter(reference__named__isnull=False)),
        first_orphan=Subquery(orphans.order_by("pk").values("url")[:1]),
    )


def _count(rows: QuerySet[Resource]) -> Subquery:
    return Subquery(rows.values("file__source").annotate(count=Count("pk")).values("count"))


def reloaded(source: WarcImport) -> WarcImport:
    return with_orphans(WarcImport.objects.all()).get(pk=source.pk)


def problems_of(source: Any) -> list[str]:
    """Return the problems of an import from `with_orphans`."""
    if source.is_under_way:
        return source.problems
    return [*source.problems, *_of_orphans(source), *_of_barred(source)]


def _of_barred(source: Any) -> list[str]:
    if not source.barred_count:
        return []
    text = ngettext(
        "%d revisit record names an original that is closed to the public. It will replay once that is open.",
        "%d revisit records name originals that are closed to the public. They will replay once those are open.",
        source.barred_count,
    )
    return [text % source.barred_count]


def _of_orphans(source: Any) -> list[str]:
    if not source.orphan_count:
        return []
    text = ngettext(
        "%(count)d revisit record is orphaned: its original is not in this collection (%(url)s). "
        "It will replay once the file that holds the original is imported.",
        "%(count)d revisit records are orphaned: their originals are not in this collection "
        "(such as %(url)s). They will replay once the files that hold the originals are imported.",
        source.orphan_count,
    )
    return [text % {"count": source.orphan_count, "url": source.first_orphan[:200]}]


def summary_of(source: WarcImport) -> str:
    if source.state == WarcImport.State.FAILED:
        return _("refused")
    if source.is_under_way:
        return _("being imported by a worker")
    captures = source.captures.count()
    parts = [
        ngettext("%s record", "%s records", source.record_count) % f"{source.record_count:,}",
        ngettext("%d capture", "%d captures", captures) % captures,
        ngettext("%d new site", "%d new sites", source.new_site_count) % source.new_site_count,
    ]
    return ", ".join(parts)


def open_sites_of(source: WarcImport) -> QuerySet[Site]:
    """Return the sites to whose readers this import brings something."""
    return Site.objects.filter(captures__opening_imports=source).distinct().order_by("pk")


def held_captures() -> QuerySet[Capture]:
    """Return the imported captures that are withheld until someone says that they may be public."""
    through = WarcImport.open_captures.through.objects
    waiting = through.filter(
        Q(warcimport__holds_captures=True) | ~Q(warcimport__collection=F("capture__site__collection"))
    )
    held = Capture.objects.filter(pk__in=waiting.values("capture"), withheld=True, state=Capture.State.FINISHED)
    return held.select_related("site__producer").order_by("pk")
