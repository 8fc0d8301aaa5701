"""Asking the access decision what is closed in many captures at once."""

from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256

from django.db.models import Count, Exists, Max, OuterRef, QuerySet, Sum

from access.policy import rules
from access.policy.bulk import BulkDecision, among
from access.policy.decision import PUBLIC, closed_resources, listed, none_of, visible_resources
from access.policy.surt_ranges import state_of_spans
from acquisition.models import Capture, Resource
from collection.models import Site
from core.db.id_lists import ids_of
from research.datasets.subjects import Subject
from research.models import Basis


class Closures:
    """What is closed to the public. It keeps what it has read, so make a new one for each request."""

    def __init__(self) -> None:
        self._bulk = BulkDecision()

    def in_part(self, subject: Subject) -> QuerySet[Resource]:
        """Return the closed resources of those captures in which something else is open."""
        members = subject.members()
        all_ids = ids_of(Capture.objects.filter(site__in=members, state=Capture.State.FINISHED))
        doubtful = _not_closed_whole(self._doubtful(all_ids, members))
        partly_open = doubtful.filter(Exists(visible_resources(PUBLIC).filter(capture=OuterRef("pk"))))
        return closed_resources(PUBLIC).filter(capture__in=among(ids_of(partly_open)))

    def touch(self, basis: Basis, subject: Subject) -> bool:
        """Return whether anything that a dataset was made from has been closed or deleted since, or has left it."""
        members = subject.members()
        if members.filter(listed(PUBLIC), pk__in=among(basis.sites)).count() < len(basis.sites):
            return True
        doubtful = self._doubtful(basis.captures, members)
        if _not_closed_whole(doubtful).filter(site__in=members).count() < len(doubtful):
            return True
        closed = closed_resources(PUBLIC).filter(capture__in=among(doubtful))
        return closed.exclude(pk__in=among(basis.left_out)).exists()

    def content_digest(self, subject: Subject) -> str:
        """Return a value that changes when the collections gain or lose public captures, and each day."""
        members = subject.members()
        captures = self._bulk.open_captures(pk__in=members)
        of_captures = captures.aggregate(Count("pk"), Sum("pk"), Sum("url_count"))
        sites = members.filter(listed(PUBLIC))
        of_sites = sites.aggregate(Count("pk"), Max("changed_at"))
        of_listings = subject.listings().aggregate(Count("pk"), Sum("pk"), Max("changed_at"))
        return sha256(repr([of_captures, of_sites, of_listings, state_of_spans()]).encode()).hexdigest()

    def _doubtful(self, capture_ids: Iterable[int], members: QuerySet[Site]) -> set[int]:
        """Return those of these captures that are not known to be wholly open."""
        wholly_open = set(ids_of(self._bulk.open_captures(pk__in=members))) - self._in_doubt
        return set(capture_ids) - wholly_open

    @cached_property
    def _in_doubt(self) -> set[int]:
        return self._bulk.captures_in_doubt()


def _not_closed_whole(capture_ids: set[int]) -> QuerySet[Capture]:
    closing = rules.site_rules(PUBLIC, "site__") | rules.per_capture_rules("")
    return Capture.objects.filter(none_of(closing.values()), pk__in=among(capture_ids))
