"""What needs me today."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.contrib.auth.decorators import login_required
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import ngettext_lazy

from access.models import ProblemReport
from archive_site.pipeline import FAILING, NEVER_CAPTURED, with_last_capture
from catalog.models import Record
from collection.models import Collection, Nomination, Site
from collection.permissions import Ability, Visitor, collections_for, signed_in
from collection.starts import starts_for


class Need(NamedTuple):
    """A kind of work: who can do it, the sites that need it, and the list on which to do it."""

    ability: Ability
    sites: Callable[[], QuerySet[Site]]
    text: str
    page: str
    query: str = ""


def _approved() -> QuerySet[Site]:
    return with_last_capture(Site.objects.filter(state=Site.State.APPROVED))


NEEDS = [
    Need(
        Ability.DECIDE,
        lambda: Site.objects.filter(nominations__state=Nomination.State.PENDING),
        ngettext_lazy("%d nomination awaits a decision", "%d nominations await a decision"),  # type: ignore[arg-type]
        "collection:queue",
    ),
    Need(
        Ability.CAPTURE,
        lambda: _approved().filter(FAILING),
        ngettext_lazy("%d site's last capture failed", "%d sites' last captures failed"),  # type: ignore[arg-type]
        "site_list",
        "?capture=failed",
    ),
    Need(
        Ability.CAPTURE,
        lambda: _approved().filter(NEVER_CAPTURED),
        ngettext_lazy("%d approved site has not been captured", "%d approved sites have not been captured"),  # type: ignore[arg-type]
        "site_list",
        "?state=approved&capture=never",
    ),
    Need(
        Ability.REVIEW,
        lambda: Site.objects.filter(captures__problem_reports__state=ProblemReport.State.PENDING),
        ngettext_lazy("Readers report a problem with %d site", "Readers report problems with %d sites"),  # type: ignore[arg-type]
        "access:problems",
        "?state=pending",
    ),
    Need(
        Ability.CATALOGUE,
        lambda: Site.objects.filter(record__state=Record.State.DRAFT, merged_into=None),
        ngettext_lazy("%d record is still a draft", "%d records are still drafts"),  # type: ignore[arg-type]
        "catalog:records",
        "?state=draft",
    ),
]


def needs(user: Visitor, collections: QuerySet[Collection]) -> Iterator[tuple[Collection, str, str]]:
    """A collection, what needs doing in it, and where."""
    by_id = {collection.pk: collection for collection in collections}
    for need in NEEDS:
        sites = need.sites().filter(collection__in=collections_for(user, need.ability).filter(pk__in=by_id))
        for pk, count in sites.values_list("collection").annotate(Count("pk", distinct=True)).order_by("collection"):
            yield by_id[pk], need.text % count, reverse(need.page, args=[by_id[pk].slug]) + need.query


@login_required
def staff_home(request: HttpRequest) -> HttpResponse:
    collections = collections_for(request.user, Ability.VIEW)
    counted = collections.annotate(site_count=Count("sites")).order_by("title")
    context = {"collections": counted, "needs": list(needs(request.user, collections))}
    return render(request, "archive_site/home.html", context | {"starts": starts_for(signed_in(request))})
