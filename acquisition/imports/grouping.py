"""The captures that an import adds to, and what its report says of how it joined and split them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.models import Site
from core.web.pieces import moment

GAP = timedelta(minutes=30)  # in files that name no job, a longer silence begins another capture
MAX_REMARKS = 20
MAX_LABELS = 5

_NO_TIME = timedelta()


@dataclass
class Session:
    """A capture that is being imported, or that an earlier import made."""

    capture_id: int
    first: datetime
    last: datetime
    files: set[tuple[str, datetime]] = field(default_factory=set)  # the job of each, and when it was begun
    is_open: bool = False  # to readers, while this import is to hold what it brings
    is_deleted: bool = False

    # What this import has done to it.
    is_new: bool = False
    has_open_twin: bool = False  # which it would have joined
    has_deleted_twin: bool = False  # so it is withheld
    label: str = ""  # of its job
    part_count: int = 0
    has_long_silence: bool = False

    @property
    def may_grow(self) -> bool:
        return not self.is_open and not self.is_deleted

    def distance(self, at: datetime) -> timedelta:
        return at - self.last if at > self.last else self.first - at if at < self.first else _NO_TIME

    def take(self, at: datetime) -> None:
        if self.distance(at) > GAP:
            self.has_long_silence = True
        if at > self.last:
            self.last = at
        elif at < self.first:
            self.first = at


def remarks_on(sites: Iterable[tuple[int, list[Session]]]) -> list[str]:
    """Return sentences on what an import joined and split, given each site's id and sessions."""
    found = ((site_id, text) for site_id, sessions in sites for text in _remarks(sessions))
    shown = list(islice(found, MAX_REMARKS))
    urls = dict(Site.objects.filter(pk__in=[site_id for site_id, _text in shown]).values_list("pk", "url"))
    lines = [f"{urls[site_id]}: {text}" for site_id, text in shown]
    if more := sum(1 for _remark in found):
        lines.append(ngettext("There is %d more such remark.", "There are %d more such remarks.", more) % more)
    return lines


def _remarks(sessions: list[Session]) -> Iterator[str]:
    used = [each for each in sessions if each.part_count]
    labels = list(dict.fromkeys(each.label for each in used if each.label))
    if len(used) > 1 and labels:
        text = _("split into %(count)d captures, one for each run of a crawl job (%(jobs)s).")
        yield text % {"count": len(used), "jobs": ", ".join(labels[:MAX_LABELS]) + "…" * (len(labels) > MAX_LABELS)}
    elif len(used) > 1:
        yield _("split into %d captures at gaps of over 30 minutes, since the file names no crawl job.") % len(used)
    others = [each for each in sessions if not each.part_count]
    for each in used:
        if text := _remark(each, others):
            yield text % {"date": moment(each.first), "job": each.label, "count": each.part_count}


def _remark(session: Session, others: list[Session]) -> str:
    if not session.is_new and session.label:
        return _("joined to the capture of %(date)s, which is of the same crawl job (%(job)s).")
    if not session.is_new:
        return _("joined to the capture of %(date)s, since the file names no crawl job and lies within 30 minutes.")
    if session.has_deleted_twin:
        return _("the capture of %(date)s is withheld, since another part of its crawl was deleted here.")
    if session.has_open_twin:
        return _("the capture of %(date)s is kept apart from the rest of its crawl, which readers can already see.")
    if session.label and session.part_count > 1:
        return _("%(count)d files are joined in the capture of %(date)s, since they are of one crawl job (%(job)s).")
    if session.has_long_silence:
        return _("the capture of %(date)s is joined across gaps of over 30 minutes, as one crawl job (%(job)s).")
    if any(other.first - session.last <= GAP and session.first - other.last <= GAP for other in others):
        return _("the capture of %(date)s is kept apart from one of about the same time, which is of another job.")
    return ""
