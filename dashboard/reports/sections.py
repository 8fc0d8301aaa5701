"""A report in words: what each figure is called, and what it counts."""

from typing import Any

from django.utils.translation import gettext as _

from dashboard.reports.figures import Report
from dashboard.reports.layout import BYTES, CHANGE, NUMBER, PERCENT, TEXT, Chart, Figure, Section, Table
from dashboard.reports.tallies import OfType
from notification.responses.outcomes import Outcome
from qa.review.policies import policy_of


def sections_of(report: Report) -> list[Section]:
    return [each(report) for each in (_sites, _crawls, _storage, _notices, _verification, _records, _use)]


def _sites(report: Report) -> Section:
    start, end, nominations = report.at_start.total, report.at_end.total, report.nominations
    before = {line.name: line.sites for line in report.at_start.producer_types}
    lines = report.at_end.producer_types
    lines = [*lines, *(OfType(name) for name in before if name not in {line.name for line in lines})]

    def row(name: object, line: OfType, earlier: int) -> list[Any]:
        return [name, line.sites, line.sites - earlier, line.domains, line.urls, line.captured, line.published]

    columns = [
        (_("Sites"), NUMBER),
        (_("Change"), CHANGE),
        *_numbers(_("Domains"), _("URLs"), _("Captured"), _("Published")),
    ]
    total = row(_("Total"), end, start.sites)
    tables = [
        Table(
            _("Sites by type"),
            _("Sites by producer type, at the period's end"),
            [(_("Producer type"), TEXT), *columns],
            [row(_type(line), line, before.get(line.name, 0)) for line in lines],
            total,
            _("A domain that serves two producer types counts in both rows, and once in a collection's total."),
        )
    ]
    if not report.collection:
        rows = [
            [*row(each.collection, each.at_end.total, each.at_start.total.sites), each.at_end.stored_bytes]
            for each in report.held
        ]
        headings = [(_("Collection"), TEXT), *columns, (_("Stored"), BYTES)]
        caption = _("Sites by collection, at the period's end")
        tables.insert(0, Table(_("Collections"), caption, headings, rows, [*total, report.at_end.stored_bytes]))
    figures = [
        Figure(_("Sites"), end.sites, _("Approved, including those no longer captured."), at_start=start.sites),
        Figure(
            _("Domains"), end.domains, _("The host names of their seeds, with or without www."), at_start=start.domains
        ),
        Figure(_("URLs"), end.urls, _("Their seeds, past and present."), at_start=start.urls),
        Figure(
            _("Inactive"), report.at_end.inactive, _("Sites no longer captured."), at_start=report.at_start.inactive
        ),
        *_listed(report),
        Figure(_("Nominated"), nominations["made"], _("In the period, by any route.")),
        Figure(_("Approved"), nominations["approved"], _("Nominations approved in the period.")),
        Figure(_("Rejected"), nominations["rejected"], _("In the period, unless put back in the queue since.")),
    ]
    return Section(_("Sites"), figures, tables=tables)


def _listed(report: Report) -> list[Figure]:
    if not (report.at_end.listed or report.at_start.listed):
        return []
    meaning = _("Sites whose home is another collection. They and their files count there, and in no other figure.")
    return [Figure(_("Listed from other collections"), report.at_end.listed, meaning, at_start=report.at_start.listed)]


def _crawls(report: Report) -> Section:
    counts = report.captures
    tried = counts["finished"] + counts["failed"]
    figures = [
        Figure(_("Crawls"), counts["crawls"], _("Scheduled crawls that began in the period.")),
        Figure(
            _("Captures finished"), counts["finished"], _("One site at one time: scheduled, asked for or imported.")
        ),
        Figure(_("Captures failed"), counts["failed"], _("No seed was captured. Each attempt counts.")),
        Figure(
            _("Failure rate"),
            100 * counts["failed"] / tried if tried else None,
            _("Of the captures that finished or failed."),
            PERCENT,
        ),
        Figure(_("Captures stopped"), counts["stopped"], _("Stopped before any seed was captured.")),
        Figure(_("URLs fetched"), counts["urls"], _("Pages, images and other files, in all these captures.")),
        Figure(_("Files imported"), counts["imported_files"], _("Made by other tools, or by a collection agent.")),
    ]
    buckets = Table(
        _("Crawls"),
        _("Crawls by bucket"),
        [(_("Bucket"), TEXT), *_numbers(_("Crawls"), _("Captured"), _("Failed"), _("Skipped"))],
        [
            [str(bucket) if report.collection else f"{bucket.collection}: {bucket}", *rest]
            for bucket, *rest in report.buckets
        ],
        note=_("Each site counts once in each crawl, by its last attempt, which may have come after the period."),
    )
    failing = Table(
        _("Failures"),
        _("The sites that failed most"),
        [(_("Site"), TEXT), (_("Failures"), NUMBER), (_("The last one"), TEXT)],
        report.failing_sites,
    )
    charts = [
        _chart(report, _("Captures finished"), "captures_finished"),
        _chart(report, _("Captures failed"), "captures_failed"),
    ]
    note = _("Test captures are left out. A capture that was deleted later still counts.")
    return Section(_("Crawls and failures"), figures, charts, [buckets, failing], note)


def _storage(report: Report) -> Section:
    start, end = report.at_start, report.at_end
    figures = [
        Figure(
            _("Stored"), end.stored_bytes, _("The WARC files, compressed, without replicas."), BYTES, start.stored_bytes
        ),
        Figure(
            _("WARC files"),
            end.stored_files,
            _("Those captured here, and those imported."),
            at_start=start.stored_files,
        ),
    ]
    if report.collection and (budget := report.collection.byte_budget):
        percent = 100 * end.stored_bytes / budget
        figures.append(Figure(_("Budget used"), percent, _("Of today's storage budget."), PERCENT))
    sizes = [start.stored_bytes, *(part.stored_bytes for part in report.over_time)]
    stored = _chart(report, _("Total stored"), "stored_bytes", BYTES)
    growth = [(label, size - before) for (label, size), before in zip(stored.bars, sizes, strict=False)]
    return Section(_("Storage"), figures, [stored, Chart(_("Growth"), growth, BYTES)])


def _notices(report: Report) -> Section:
    start, end, counts = report.at_start.total.outcomes, report.at_end.total.outcomes, report.notices

    def sites_with(label: str, meaning: str, *outcomes: str) -> Figure:
        at_start = sum(start[each] for each in outcomes)
        return Figure(label, sum(end[each] for each in outcomes), meaning, at_start=at_start)

    answers = (Outcome.GRANTED, Outcome.RESTRICTED, Outcome.REFUSED)
    figures = [
        sites_with(
            _("Owners reached"),
            _("Sites whose owner has had notice, or has answered."),
            Outcome.SENT,
            Outcome.SILENT,
            *answers,
        ),
        sites_with(_("Answers"), _("Sites whose owner has granted, restricted or refused access."), *answers),
        sites_with(_("Refusals"), _("Sites whose owner has refused."), Outcome.REFUSED),
        Figure(_("Notices sent"), counts["sent"], _("Messages, reminders, letters and calls in the period.")),
        Figure(_("Undeliverable"), counts["undeliverable"], _("Messages that came back in the period.")),
        Figure(_("Takedown requests"), counts["takedown_requests"], _("Received in the period.")),
    ]
    table = Table(
        _("Notification"),
        _("Sites by outcome, at the period's end"),
        [(_("Producer type"), TEXT), *_numbers(*map(str, Outcome.labels))],
        [[_type(line), *(line.outcomes[each] for each in Outcome.values)] for line in report.at_end.producer_types],
        [_("Total"), *(end[each] for each in Outcome.values)],
        _("Silent: no answer within the days allowed. Restricted: for the reading room only, or under embargo."),
    )
    return Section(_("Notification"), figures, tables=[table])


def _verification(report: Report) -> Section:
    rates = report.verification
    meaning = _("Of the captures checked, those that a reviewer's verdict covered within the deadline.")
    if report.collection:
        meaning += " " + _("Today's target is %s.") % policy_of(report.collection)
    figures = [
        Figure(_("Verification rate"), rates.capture_percent, meaning, PERCENT),
        Figure(_("By pages"), rates.page_percent, _("The same, with each capture weighted by its pages."), PERCENT),
        Figure(_("Captures checked"), rates.captures, _("The period's captures that were checked automatically.")),
        Figure(_("Captures verified"), rates.captures_verified, _("Covered by a verdict, in time or late.")),
    ]
    return Section(_("Verification"), figures, note=_("A verdict given after the period's end does not count."))


def _records(report: Report) -> Section:
    start, end = report.at_start, report.at_end
    figures = [
        Figure(
            _("Published records"),
            end.total.published,
            _("Readers see them once the collection is launched."),
            at_start=start.total.published,
        ),
        Figure(_("Open to the public"), end.open, _("Sites that anyone may replay."), at_start=start.open),
        Figure(_("Drafts"), end.drafts, _("Records still to be published."), at_start=start.drafts),
        Figure(_("Newly published"), report.records["published"], _("In the period, for the first time or again.")),
        Figure(_("Withdrawn"), report.records["withdrawn"], _("In the period.")),
    ]
    return Section(_("Records"), figures)


def _use(report: Report) -> Section:
    kinds = {
        "record_views": (_("Record views"), _("Times that a site's public record was opened.")),
        "searches": (_("Searches"), _("Within a collection: each search by words, and each narrowing step.")),
        "replayed_pages": (_("Pages replayed"), _("Archived pages shown under the banner.")),
        "downloads": (_("Downloads"), _("Readers' record files and spreadsheets; partners' WARC files and packages.")),
    }
    figures = [Figure(label, report.use[kind], meaning) for kind, (label, meaning) in kinds.items()]
    if report.archive_searches is not None:
        meaning = _("They belong to no one collection.")
        figures.append(Figure(_("Searches of the whole archive"), report.archive_searches, meaning))
    table = Table(
        _("Most used"),
        _("The most used sites"),
        [(_("Site"), TEXT), *_numbers(_("Record views"), _("Pages replayed"), _("Downloads"))],
        report.most_used,
    )
    note = _(
        "These are counts of actions, not of people: no address, browser, account or search word is kept. "
        "Signed-in staff, their previews, and robots that say what they are do not count."
    )
    charts = [_chart(report, label, kind) for kind, (label, _meaning) in kinds.items()]
    return Section(_("Use of the archive"), figures, charts, [table], note)


def _chart(report: Report, caption: str, name: str, unit: str = "") -> Chart:
    return Chart(caption, [(part.period.written("M"), getattr(part, name)) for part in report.over_time], unit)


def _numbers(*headings: str) -> list[tuple[str, str]]:
    return [(heading, NUMBER) for heading in headings]


def _type(line: OfType) -> str:
    return line.name or _("No type")
