"""The six verbs. A record that was once public, and no longer is, stays in every list as deleted."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from email.utils import parseaddr
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import BooleanField, Case, Min, Q, QuerySet, When
from django.http import QueryDict
from django.urls import reverse
from django.utils import timezone

from access.policy.decision import PUBLIC, listed, visible_collections
from access.policy.listings import shown_listings
from catalog.formats import dublin_core, marc, mods, xml
from catalog.formats.xml import Element, add, utc
from catalog.models import Record, Showing
from catalog.oai.arguments import TOKEN, OaiError, Selection, read_arguments
from catalog.records.description import Description, descriptions_of
from catalog.records.publication import with_sites
from collection.models import Collection

NAMESPACE = "http://www.openarchives.org/OAI/2.0/"
SCHEMA = "http://www.openarchives.org/OAI/2.0/OAI-PMH.xsd"
PER_REPLY = 200


class _Format(NamedTuple):
    schema: str
    namespace: str
    write: Callable[[Description], Element]


class _Header(NamedTuple):
    record: Record
    sets: list[str]
    is_deleted: bool


_FORMATS = {
    "oai_dc": _Format(dublin_core.SCHEMA, dublin_core.NAMESPACE, dublin_core.dc_element),
    "mods": _Format(mods.SCHEMA, mods.NAMESPACE, mods.mods_element),
    "marc21": _Format(marc.SCHEMA, marc.NAMESPACE, marc.marc_element),
}


def reply_to(query: QueryDict) -> Element:
    reply = xml.root(NAMESPACE, "OAI-PMH", SCHEMA)
    add(reply, "responseDate", utc(timezone.now()))
    request = add(reply, "request", _base_url())
    try:
        arguments = read_arguments(query)
        reply.replace(request, add(reply, "request", _base_url(), **arguments))  # only legal ones are repeated
        _ANSWERS[arguments["verb"]](add(reply, arguments["verb"]), arguments)
    except OaiError as error:
        del reply[2:]
        add(reply, "error", str(error), code=error.code)
    return reply


def _identify(answer: Element, arguments: dict[str, str]) -> None:
    address = parseaddr(settings.DEFAULT_FROM_EMAIL)[1]
    made = Collection.objects.aggregate(first=Min("created_at"))["first"]  # no record is older than its collection
    add(answer, "repositoryName", settings.INSTITUTION)
    add(answer, "baseURL", _base_url())
    add(answer, "protocolVersion", "2.0")
    add(answer, "adminEmail", address if re.fullmatch(r"\S+@\S+\.\S+", address) else "archive@unset.invalid")
    add(answer, "earliestDatestamp", utc(made or timezone.now()))
    add(answer, "deletedRecord", "persistent")
    add(answer, "granularity", "YYYY-MM-DDThh:mm:ssZ")


def _list_formats(answer: Element, arguments: dict[str, str]) -> None:
    if "identifier" in arguments:
        _record_named(arguments["identifier"])
    for prefix, offered in _FORMATS.items():
        entry = add(answer, "metadataFormat")
        add(entry, "metadataPrefix", prefix)
        add(entry, "schema", offered.schema)
        add(entry, "metadataNamespace", offered.namespace)


def _list_sets(answer: Element, arguments: dict[str, str]) -> None:
    if TOKEN in arguments:
        raise OaiError("badResumptionToken", "The list of sets always comes whole.")
    for collection in visible_collections():
        entry = add(answer, "set")
        add(entry, "setSpec", collection.slug)
        add(entry, "setName", collection.title)
        if collection.description:
            add(entry, "setDescription").append(dublin_core.dc_of({"description": [collection.description]}))
    if not len(answer):
        raise OaiError("noSetHierarchy", "No collection is public yet.")


def _get_record(answer: Element, arguments: dict[str, str]) -> None:
    offered = _format_named(arguments["metadataPrefix"])
    _add_records(answer, _headers([_record_named(arguments["identifier"])]), offered)


def _list(answer: Element, arguments: dict[str, str]) -> None:
    selection = Selection.of(arguments)
    offered = _format_named(selection.prefix)
    chosen = _records().filter(_in_set(selection.set) if selection.set else Q(), **selection.period())
    found = list(chosen.filter(pk__gt=selection.after).order_by("pk")[: PER_REPLY + 1])
    records = found[:PER_REPLY]
    if not records:
        raise OaiError("noRecordsMatch", "No record matches.")
    headers = _headers(records, selection.set)
    if arguments["verb"] == "ListRecords":
        _add_records(answer, headers, offered)
    else:
        for header in headers:
            _add_header(answer, header)
    has_more = len(found) > PER_REPLY
    if has_more or selection.cursor:
        size = max(selection.size or chosen.count(), selection.cursor + len(found))
        following = replace(selection, after=records[-1].pk, cursor=selection.cursor + len(records), size=size)
        token = following.token() if has_more else None
        add(answer, TOKEN, token, completeListSize=str(size), cursor=str(selection.cursor))


def _add_records(answer: Element, headers: list[_Header], offered: _Format) -> None:
    live = [header.record for header in headers if not header.is_deleted]
    described = {about.record.pk: about for about in descriptions_of(live)}
    ids: set[str] = set()
    for header in headers:
        entry = add(answer, "record")
        _add_header(entry, header)
        if about := described.get(header.record.pk):
            add(entry, "metadata").append(mods.with_unique_ids(offered.write(about), ids))


def _add_header(parent: Element, header: _Header) -> None:
    element = add(parent, "header", status="deleted" if header.is_deleted else "")
    add(element, "identifier", f"{_identifier_start()}{header.record.pk}")
    add(element, "datestamp", utc(header.record.updated_at))
    for slug in header.sets:
        add(element, "setSpec", slug)


def _headers(records: list[Record], asked_set: str = "") -> list[_Header]:
    """Return the records' headers. To a set's harvester, one that has left is deleted: nothing else would tell it."""
    sets = _sets_of(records)
    headers = []
    for record in records:
        if asked_set and asked_set not in sets[record.pk]:
            headers.append(_Header(record, [asked_set], is_deleted=True))
        else:
            headers.append(_Header(record, sets[record.pk], is_deleted=not _is_public(record)))
    return headers


def _in_set(slug: str) -> Q:
    """Return a filter for the records that a set shows, or once did."""
    homes = shown_listings().filter(collection__slug=slug).values("listing_of")
    showings = Showing.objects.values("record")
    at_home = Q(site__collection__slug=slug) & (Q(is_public=True) | ~Q(pk__in=showings))
    return at_home | Q(site__in=homes) | Q(pk__in=showings.filter(collection__slug=slug))


def _sets_of(records: list[Record]) -> dict[int, list[str]]:
    """Return by record the sets that show it or, if it is deleted, all that ever did: each has to hear of that."""
    found: dict[int, dict[str, None]] = defaultdict(dict)
    deleted = [record.pk for record in records if not _is_public(record)]
    former = Showing.objects.filter(record__in=deleted).order_by("pk")
    for pk, slug in former.values_list("record", "collection__slug"):
        found[pk][slug] = None
    for record in records:
        if record.pk not in found:
            found[record.pk][record.site.collection.slug] = None
    shown = shown_listings().filter(listing_of__in=[record.site_id for record in records]).order_by("pk")
    for pk, slug in shown.values_list("listing_of__record", "collection__slug"):
        found[pk][slug] = None
    return {pk: list(slugs) for pk, slugs in found.items()}


def _records() -> QuerySet[Record]:
    is_public = When(listed(PUBLIC, "site__") & Q(site__merged_into=None), then=True)
    once_public = with_sites(Record.objects.exclude(public_since=None))
    return once_public.annotate(is_public=Case(is_public, default=False, output_field=BooleanField()))


def _is_public(record: Record) -> bool:
    return record.is_public  # type: ignore[attr-defined]


def _record_named(identifier: str) -> Record:
    named = re.fullmatch(re.escape(_identifier_start()) + "([1-9][0-9]{0,17})", identifier)
    record = _records().filter(pk=named[1]).first() if named else None
    if not record:
        raise OaiError("idDoesNotExist", "This repository has no record with that identifier.")
    return record


def _format_named(prefix: str) -> _Format:
    if prefix not in _FORMATS:
        raise OaiError("cannotDisseminateFormat", f"The formats are {', '.join(_FORMATS)}.")
    return _FORMATS[prefix]


def _identifier_start() -> str:
    return f"oai:{urlsplit(settings.APP_URL).hostname}:"


def _base_url() -> str:
    return settings.APP_URL + reverse("catalog:oai")


_ANSWERS = {
    "Identify": _identify,
    "ListMetadataFormats": _list_formats,
    "ListSets": _list_sets,
    "GetRecord": _get_record,
    "ListIdentifiers": _list,
    "ListRecords": _list,
}
