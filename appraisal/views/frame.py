"""What the pages under the Appraisal tab share."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, QueryDict
from django.template.loader import get_template

from acquisition.worker.presence import CRAWL, idle_queues
from appraisal.analysis import surveys
from appraisal.tasks import appraise
from collection.models import Collection
from core.jobs import enqueue_on_commit
from core.web.listing import Column


def is_export(request: HttpRequest) -> bool:
    return request.GET.get("export") == "csv"


def with_defaults(request: HttpRequest, **defaults: str) -> QueryDict:
    """The query, with filters that apply until the user sets them otherwise."""
    query = request.GET.copy()
    for name, value in defaults.items():
        query.setdefault(name, value)
    return query


def drawn(name: str, **context: Any) -> Callable[[Any], str]:
    """A column's value, drawn by a template of templates/appraisal/cells/ from `item`."""
    template = get_template(f"appraisal/cells/{name}.html")
    return lambda item: template.render(context | {"item": item})


def site_column(label: Any, via: str = "") -> Column:
    """For rows that have a `site`, or whose attribute `via` has."""

    def site_of(item: Any) -> Any:
        return (getattr(item, via) if via else item).site

    order = f"{via}__site__sort_name".removeprefix("__")
    return Column(
        "site", label, lambda item: str(site_of(item)), order, lambda i: site_of(i).get_absolute_url(), "name"
    )


def report(request: HttpRequest, count: int, done: str, otherwise: str) -> None:
    """`done` has a %d."""
    messages.add_message(request, messages.SUCCESS if count else messages.ERROR, done % count if count else otherwise)


def read_from_captures(collection: Collection) -> dict[str, Any]:
    """The context of a page whose advice may lag behind the captures."""
    if behind := surveys.sites_behind().filter(collection=collection).count():
        enqueue_on_commit(appraise)
    return {"collection": collection, "behind": behind}


def from_live_web(collection: Collection) -> dict[str, Any]:
    """The context of a page whose work needs a crawl worker."""
    return {"collection": collection, "no_worker": CRAWL in idle_queues()}
