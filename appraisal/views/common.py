"""What appraisal's pages share."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.template.loader import get_template

from acquisition.worker.presence import CRAWL, idle_queues
from appraisal.analysis import surveys
from appraisal.tasks import appraise
from collection.models import Collection
from core.jobs import enqueue_on_commit
from core.web.listing import Column


def is_export(request: HttpRequest) -> bool:
    return request.GET.get("export") == "csv"


def drawn(name: str, **context: Any) -> Callable[[Any], str]:
    """Return a function that renders a column's cell with a template of templates/appraisal/cells/."""
    template = get_template(f"appraisal/cells/{name}.html")
    return lambda item: template.render(context | {"item": item})


def site_column(label: Any, via: str = "") -> Column:
    """Return the column for a row's `site`, or for the `site` of its attribute `via`."""
    site_of = attrgetter(f"{via}.site" if via else "site")
    order = f"{via}__site__sort_name" if via else "site__sort_name"
    return Column("site", label, lambda i: str(site_of(i)), order, lambda i: site_of(i).get_absolute_url(), "name")


def report(request: HttpRequest, count: int, done: Any, otherwise: Any) -> None:
    """Show the message `done`, with the count for its %d, or the error `otherwise` if the count is 0."""
    messages.add_message(request, messages.SUCCESS if count else messages.ERROR, done % count if count else otherwise)


def read_from_captures(collection: Collection) -> dict[str, Any]:
    """Return the context of a page whose advice may lag behind the captures."""
    if behind := surveys.sites_behind().filter(collection=collection).count():
        enqueue_on_commit(appraise)
    return {"collection": collection, "behind": behind}


def from_live_web(collection: Collection) -> dict[str, Any]:
    """Return the context of a page whose work needs a crawl worker."""
    return {"collection": collection, "no_worker": CRAWL in idle_queues()}
