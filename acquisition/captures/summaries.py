"""A capture's frozen settings and its reports, in a curator's words."""

import heapq
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from django.db.models import Count, Sum
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from acquisition.models import Capture
from acquisition.worker.capture_thread import latest_folder
from crawler import reports, rules
from crawler.explain import explain
from crawler.settings import Settings
from crawler.statuses import Status
from crawler.traps.report import Trap, read_traps


def reports_of(capture: Capture, limit: int) -> dict[str, Any]:
    """Return the largest rows of each report. Reports are written when a capture pauses or ends."""
    folder = latest_folder(capture.pk, capture.attempt)
    if not folder:
        return _from_index(capture, limit)
    return {
        "seeds": list(reports.read_seeds(folder)),
        "hosts": heapq.nlargest(limit, reports.read_hosts(folder), key=lambda row: row.urls),
        "types": list(reports.read_mime_types(folder))[:limit],
        "statuses": list(reports.read_statuses(folder))[:limit],
    }


def _from_index(capture: Capture, limit: int) -> dict[str, Any]:
    """Return the reports of an imported capture, which has no report files."""
    types = capture.resources.values_list("mime").annotate(urls=Count("pk"), total=Sum("size"))
    types = types.order_by("-urls", "mime")
    statuses = capture.resources.values_list("status").annotate(urls=Count("pk")).order_by("-urls", "status")
    return {
        "seeds": [],
        "hosts": [],
        "types": [reports.MimeTypeRow(urls, size, mime or "unknown") for mime, urls, size in types[:limit]],
        "statuses": [reports.StatusRow(urls, status) for status, urls in statuses[:limit]],
    }


def traps_of(capture: Capture) -> list[Trap]:
    folder = latest_folder(capture.pk, capture.attempt)
    return list(read_traps(folder)) if folder else []


def status_name(status: int) -> str:
    try:
        if status > 0:
            return f"{status} {HTTPStatus(status).phrase}"
        return Status(status).name.replace("_", " ").capitalize().replace("Dns", "DNS")
    except ValueError:
        return str(status)


def frozen_settings(capture: Capture, *, with_reason: bool = False) -> Iterator[tuple[str, list[str]]]:
    """Yield each setting's label with its lines of text. An imported capture has none."""
    if "scope" not in capture.crawl_settings:
        return
    frozen = Settings.from_json(capture.crawl_settings)
    scopes = {
        "file": _("The seeds alone"),
        "page": _("The seeds' pages"),
        "directory": _("The seeds' directories"),
        "host": _("The seeds' hosts"),
        "domain": _("The seeds' domains"),
    }
    robots = {"obey": _("Obeyed"), "ignore-requisites": _("Obeyed for pages only"), "ignore": _("Ignored")}
    yield _("Seeds"), frozen.seeds
    yield _("Scope"), [scopes[frozen.scope], *frozen.scope_prefixes]
    engines = {"plain": _("Plain"), "automatic": _("Automatic"), "browser": _("Browser")}
    yield _("Engine"), [engines[frozen.engine]]
    yield _("Depth"), [str(frozen.max_hops)]
    yield _("Linked pages"), [_("Taken") if frozen.linked_pages else _("Not taken")]
    if frozen.rules:
        yield _("Rules"), [explain(rules.name_of(rule)) for rule in frozen.rules]
    if capture.added_rules:
        yield _("Excluded later"), [rule["value"] for rule in capture.added_rules]
    yield "robots.txt", [robots[frozen.robots], *filter(None, [frozen.robots_reason if with_reason else ""])]
    yield _("Limits"), list(_limits(frozen))
    yield _("Pause"), [_("1 s between pages, more on a slow host") if frozen.delay is None else f"{frozen.delay:g} s"]
    yield "User-Agent", [frozen.user_agent]


def _limits(frozen: Settings) -> Iterator[str]:
    yield _("URLs: %s") % f"{frozen.max_urls:,}"
    minutes = frozen.max_seconds / 60
    yield _("Time: %g min") % round(minutes, 1) if minutes < 120 else _("Time: %g hours") % round(minutes / 60, 1)
    if frozen.max_bytes:
        yield _("Size: %s") % filesizeformat(frozen.max_bytes)
    yield _("One file: %s") % filesizeformat(frozen.max_file_bytes)
    films = {"count": f"{frozen.max_films:,}", "size": filesizeformat(frozen.max_film_bytes)}
    yield _("Embedded films: %(count)s, each up to %(size)s") % films
