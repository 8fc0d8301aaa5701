"""Finding the record that an imported revisit means."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import F, Q, QuerySet

from acquisition.content import Location, RecordReader
from acquisition.models import Reference, Resource
from collection.models import Collection
from core.batches import batches
from crawler.shortages import raise_if_shortage
from crawler.warc.digests import EMPTY, algorithm_of, canonical, says_nothing, spellings, spelt
from crawler.warc.reader import BLOCK, NOT_MODIFIED, payload_of, reporting_damage

MAX_HASHED_BYTES = 200 << 20  # of a payload that is read again, to compare digests of two algorithms
MAX_HASHED = 3  # payloads for one revisit
WITHOUT_HEADERS = (0, NOT_MODIFIED)  # the statuses of revisits that take their original's

_SECOND = timedelta(seconds=1)
_BODILESS = (204, 301, 302, 303, 307, 308)
_COLUMNS = (
    *("pk", "url", "key", "at", "status", "mime", "redirect", "digest", "size", "method", "request_digest"),
    *("record_id", "original_id", "file_id", "offset", "length", "site_id", "agent_id", "signed_in"),
)


class Choice(NamedTuple):
    original: Any  # a row with the _COLUMNS
    is_proved: bool  # by its digest


def with_owners(rows: QuerySet[Resource]) -> QuerySet:
    """Annotate what decides whether two rows may share a payload."""
    return rows.annotate(
        site_id=F("capture__site"), agent_id=F("file__source__crawl__agent"), signed_in=F("capture__signed_in")
    )


def held_by(collection: Collection, via: str = "") -> Q:
    """Return a filter for the resources of a collection's own sites, and those that it imported for listed ones."""
    return Q(**{f"{via}capture__site__collection": collection}) | Q(**{f"{via}file__source__collection": collection})


class Finder:
    """Looks within one collection: a file must not be able to open another's content by naming it.

    Each reference that it is given has a `resource` from `with_owners`.
    """

    def __init__(self, collection: Collection) -> None:
        rows = Resource.objects.filter(held_by(collection), capture__is_test=False, is_orphan=False)
        self._rows = with_owners(rows).values_list(*_COLUMNS, named=True)
        self._digest_of = lru_cache(10_000)(_digest_of)

    def find(self, references: Sequence[Reference]) -> dict[int, Choice]:
        """Return the originals that are there, by their revisits' ids. What a digest proves goes before a name."""
        named = self._named(references)
        found = {}
        for reference in references:
            if proved := self._proved(reference, named[reference.pk]):
                found[reference.pk] = Choice(proved, True)
        found |= self._by_digest([each for each in references if each.pk not in found])
        for reference in references:
            if reference.pk not in found and named[reference.pk]:
                found[reference.pk] = Choice(named[reference.pk][0], False)
        return found | self._by_address([each for each in references if each.pk not in found and not each.at])

    def _named(self, references: Sequence[Reference]) -> dict[int, list[Any]]:
        """Return for each revisit the records with the id, or the address and second, that it names: the best first."""
        ids = {each.record_id for each in references} - {None}
        by_id = _grouped(self._rows.filter(record_id__in=ids), "record_id")
        by_key_and_time = defaultdict(list)
        if dated := {(each.key, _second(each.at)) for each in references if each.at}:
            times = [at for _key, at in dated]
            last = min(max(times), datetime(9999, 1, 1, tzinfo=times[0].tzinfo)) + _SECOND
            for row in self._rows.filter(key__in={key for key, _at in dated}, at__gte=min(times), at__lt=last):
                if (row.key, _second(row.at)) in dated:
                    by_key_and_time[row.key, _second(row.at)].append(row)
        named = {}
        for each in references:
            at_address = by_key_and_time[each.key, _second(each.at)] if each.at else []
            at_address = [row for row in at_address if _fits(each, row) and not _is_other_version(each, row)]
            rows = [*by_id[each.record_id], *at_address]
            rows.sort(key=lambda row: _likeness(each, row), reverse=True)
            named[each.pk] = [row for row in rows if row.pk != each.pk and _may_share(each.resource, row)]
        return self._holders(references, named)

    def _holders(self, references: Sequence[Reference], offered: dict[int, list[Any]]) -> dict[int, list[Any]]:
        """Put its original in the place of each row that is a revisit itself."""
        ids = {row.original_id for rows in offered.values() for row in rows} - {None}
        originals = {row.pk: row for some in batches(ids) for row in self._rows.filter(pk__in=some)}
        holders = {}
        for each in references:
            rows = (originals.get(row.original_id) if row.original_id else row for row in offered[each.pk])
            holders[each.pk] = [row for row in rows if row and row.pk != each.pk and _may_share(each.resource, row)]
        return holders

    def _proved(self, reference: Reference, rows: list[Any]) -> Any:
        """Return the first of the rows whose payload has the revisit's digest, or None."""
        if says_nothing(reference.digest):
            return rows[0] if rows and not rows[0].size else None
        for row in rows:
            if canonical(row.digest) == reference.digest:
                return row
        if algorithm := algorithm_of(reference.digest):
            for row in rows[:MAX_HASHED]:
                location = Location(row.file_id, row.offset, row.length)
                if row.size <= MAX_HASHED_BYTES and self._digest_of(location, algorithm) == reference.digest:
                    return row
        return None

    def _by_digest(self, references: Sequence[Reference]) -> dict[int, Choice]:
        wanted = {each.pk: each.digest for each in references if not says_nothing(each.digest)}
        wanted |= {each.pk: EMPTY for each in references if each.pk not in wanted and each.status in _BODILESS}
        offered = _grouped(self._rows.filter(digest__in=set(wanted.values()), original=None), "digest")
        lacking = set(wanted.values()).difference(offered)
        for some in batches({spelling for digest in lacking for spelling in spellings(digest)}, 900):
            for row in self._rows.filter(digest__in=some, original=None):
                offered[canonical(row.digest)].append(row)
        found = {}
        for each in (each for each in references if each.pk in wanted):
            if rows := [row for row in offered[wanted[each.pk]] if _may_share(each.resource, row)]:
                nearest = min(rows, key=lambda row: (row.key != each.key, abs(row.at - each.resource.at)))
                found[each.pk] = Choice(nearest, True)
        return found

    def _by_address(self, references: Sequence[Reference]) -> dict[int, Choice]:
        """Return, for revisits that name no date, what their address held before them."""
        by_key = _grouped(self._rows.filter(key__in={each.key for each in references}).order_by("-at", "-pk"), "key")
        earlier = {}
        for each in references:
            own = each.resource
            rows = (row for row in by_key[each.key] if row.at <= own.at and row.pk != own.pk and _fits(each, row))
            alike = [row for row in rows if (row.method, row.request_digest) == (own.method, own.request_digest)]
            earlier[each.pk] = sorted(alike[:20], key=lambda row: (_second(row.at), row.url == each.url), reverse=True)
        holders = self._holders(references, earlier)
        found = {}
        for each in (each for each in references if holders[each.pk]):
            algorithm = algorithm_of(each.digest)
            others = [row for row in holders[each.pk] if algorithm_of(canonical(row.digest)) != algorithm]
            if not says_nothing(each.digest) and (proved := self._proved(each, others)):
                found[each.pk] = Choice(proved, True)
            elif each.status == NOT_MODIFIED or (says_nothing(each.digest) and each.record_id is None):
                found[each.pk] = Choice(holders[each.pk][0], False)
        return found


def _fits(reference: Reference, row: Any) -> bool:
    """Return whether a row has the revisit's status. A redirect to https often has its target's key and second."""
    return row.status == reference.status or (row.status == 200 and reference.status in WITHOUT_HEADERS)


def _is_other_version(reference: Reference, row: Any) -> bool:
    """Return whether both its id and its digest say that a row is not the one. Either alone may be a tool's quirk."""
    if None in (reference.record_id, row.record_id) or reference.record_id == row.record_id:
        return False
    digest = canonical(row.digest)
    is_comparable = not says_nothing(reference.digest) and algorithm_of(digest) == algorithm_of(reference.digest)
    return is_comparable and digest != reference.digest


def _likeness(reference: Reference, row: Any) -> tuple[bool, ...]:
    has_id = row.record_id is not None and row.record_id == reference.record_id
    return has_id, row.url == reference.url, row.at == reference.at, not row.original_id


def _may_share(one: Any, other: Any) -> bool:
    """Return whether two rows may share a payload. An agent must neither open nor supply another site's content."""
    if other.signed_in and not one.signed_in:  # readers would get what only a member got
        return False
    return one.site_id == other.site_id or one.agent_id == other.agent_id


def _digest_of(location: Location, algorithm: str) -> str:
    """Return the canonical digest of a record's payload, or "" if it cannot be read."""
    digest = hashlib.new(algorithm, usedforsecurity=False)
    try:
        with closing(RecordReader()) as reader, reporting_damage():
            payload = payload_of(reader.open(location))
            while block := payload.read(BLOCK):
                digest.update(block)
    except OSError as error:
        raise_if_shortage(error)
        return ""
    return spelt(algorithm, digest.digest())


def _grouped(rows: Iterable[Any], name: str) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, name)].append(row)
    return groups


def _second(at: datetime) -> datetime:
    return at.replace(microsecond=0)
