"""Every app's exports, for the `export` command, the download page and the API.

To add one, write a function that yields its content, and give it an entry in FORMATS.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from access.cdx.lines import collection_cdxj
from acquisition.schedule.exports import detail_text, requests_xml, summary_csv
from appraisal.exports import suggestions_csv
from catalog.exports import sites_csv
from catalog.formats.ead import collection_ead
from catalog.formats.marc import MEDIA_TYPE, collection_marc, collection_marcxml
from catalog.formats.mods import collection_mods
from catalog.sheets.export import records_csv, records_xlsx
from collection.models import Collection
from collection.permissions import Ability, Visitor, collection_for
from collection.seedlists.export import seeds_csv
from core.web.streaming import PausableResponse
from dashboard.reports.figures import Report
from dashboard.reports.periods import Period, day_of, preset
from dashboard.reports.workbook import XLSX, workbook_of
from notification.exports import notifications_csv
from qa.exports import qa_csv

CSV = ("csv", "text/csv; charset=utf-8")
XML = ("xml", "application/xml")
MARC = ("mrc", MEDIA_TYPE)


class Export(NamedTuple):
    description: Any
    content: Callable[[Collection], Iterable[str | bytes]]
    kind: tuple[str, str] = CSV  # the file's ending and its media type
    ability: Ability = Ability.VIEW
    is_pausable: bool = False  # see PausableResponse


def report_xlsx(collection: Collection, period: Period | None = None) -> list[bytes]:
    return [workbook_of(Report(collection, period or preset("all", day_of(collection.created_at))))]


FORMATS = {
    "report": Export(_("The progress report, from the start of the collection until today"), report_xlsx, XLSX),
    "seeds": Export(
        _("The sites and producers, with contacts and notes, as a list that can be imported again"),
        seeds_csv,
        ability=Ability.CURATE,
    ),
    "crawl-requests": Export(
        _("Each site's crawl requests, with their buckets and dates"), requests_xml, ("xml", "text/xml")
    ),
    "crawl-detail": Export(
        _("A line for each crawl and each site that it captured"), detail_text, ("txt", "text/plain; charset=utf-8")
    ),
    "crawl-summary": Export(_("How often each site was and was not captured, in each bucket"), summary_csv),
    "cdxj": Export(
        _("The index of every archived URL, for other replay tools"),
        collection_cdxj,
        ("cdxj", "text/x-cdxj"),
        is_pausable=True,
    ),
    "notifications": Export(
        _("Each site's notices, with their dates and addresses, and their results"),
        notifications_csv,
        ability=Ability.CURATE,
    ),
    "qa": Export(
        _("Quality assurance: one row for each capture, with its findings, completeness and verdict"),
        qa_csv,
    ),
    "sites": Export(_("Each site that has a record, with its identifier and its first and last capture"), sites_csv),
    "records": Export(_("Every field of each record, to edit in a spreadsheet and import again"), records_csv),
    "records-xlsx": Export(_("The same, as a workbook"), records_xlsx, XLSX),
    "mods": Export(_("The draft and published records, as MODS 3.8"), collection_mods, XML),
    "marc-public": Export(
        _("For a library catalogue: the collection and its public records, as MARC 21"),
        partial(collection_marc, only_public=True),
        MARC,
    ),
    "marcxml-public": Export(_("The same, as MARCXML"), partial(collection_marcxml, only_public=True), XML),
    "ead-public": Export(
        _("A finding aid for ArchivesSpace, with the public records, as EAD 2002"),
        partial(collection_ead, only_public=True),
        XML,
    ),
    "marc": Export(_("For staff only: MARC 21 with drafts and all that is not public yet"), collection_marc, MARC),
    "marcxml": Export(_("For staff only: the same, as MARCXML"), collection_marcxml, XML),
    "ead": Export(_("The finding aid with what is not public yet, which is marked as internal"), collection_ead, XML),
    "suggestions": Export(_("The undecided suggestions, with their reasons, as a seed list"), suggestions_csv),
}


def file_name(slug: str, name: str) -> str:
    ending = FORMATS[name].kind[0]
    return f"{slug}-{name.removesuffix('-' + ending)}.{ending}"


def download(user: Visitor, slug: str, name: str) -> StreamingHttpResponse:
    if name not in FORMATS:
        raise Http404
    export = FORMATS[name]
    content = export.content(collection_for(user, export.ability, slug))
    headers = {"Content-Disposition": content_disposition_header(True, file_name(slug, name))}
    kind = PausableResponse if export.is_pausable else StreamingHttpResponse
    return kind(content, content_type=export.kind[1], headers=headers)
