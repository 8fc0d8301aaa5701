"""The demo's candidates in the weeks before its own captures, while their positions shift."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone

from collection.models import Collection
from demo.imports import Response, import_responses
from demo.web import DemoSite
from research.changes.tasks import catch_up

_NAME = "earlier-editions.warc.gz"
_PATHS = ("/", "/site.css", "/emblem.svg")  # its other pages may be nominated as sites of their own


def add_changes(collection: Collection, sites: list[DemoSite]) -> None:
    if not collection.warc_imports.filter(name=_NAME).exists():
        import_responses(collection, _NAME, _earlier_editions(sites))
    catch_up()


def _earlier_editions(sites: list[DemoSite]) -> Iterator[Response]:
    now = timezone.now()
    for site in sites:
        first = site.details | {"news": site.details["news"][:1]} | site.details.get("before", {})
        for edition in site.details.get("earlier", ()):
            at = now - timedelta(edition["days_ago"])
            for path in (*_PATHS, *([first["statement"]["path"]] if "statement" in first else [])):
                if answer := site.answer(path, first | edition, at):
                    yield at, site.url + path[1:], *answer
