"""What needs me today."""

from collections.abc import Iterator

from django.contrib.auth.decorators import login_required
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import ngettext_lazy

import appraisal.needs
import catalog.needs
import notification.needs
import qa.needs
from access.models import ProblemReport
from archive_site.pipeline import FAILING, NEVER_CAPTURED, with_last_capture
from collection.models import Collection, Nomination, Site
from collection.needs import Need
from collection.permissions import Ability, Visitor, collections_for, signed_in
from collection.starts import starts_for


def _approved() -> QuerySet[Site]:
    return with_last_capture(Site.objects.filter(state=Site.State.APPROVED))


NEEDS = [
    Need(
        Ability.DECIDE,
        lambda: Site.objects.filter(nominations__state=Nomination.State.PENDING),
        ngettext_lazy("%d nomination awaits a decision", "%d nominations await a decision"),
        "collection:queue",
    ),
    Need(
        Ability.CAPTURE,
        lambda: _approved().filter(FAILING),
        ngettext_lazy("%d site's last capture failed", "%d sites' last captures failed"),
        "site_list",
        "?capture=failed",
    ),
    Need(
        Ability.CAPTURE,
        lambda: _approved().filter(NEVER_CAPTURED),
        ngettext_lazy("%d approved site has not been captured", "%d approved sites have not been captured"),
        "site_list",
        "?state=approved&capture=never",
    ),
    Need(
        Ability.REVIEW,
        lambda: Site.objects.filter(captures__problem_reports__state=ProblemReport.State.PENDING),
        ngettext_lazy("Readers report a problem with %d site", "Readers report problems with %d sites"),
        "access:problems",
        "?state=pending",
    ),
    *qa.needs.NEEDS,
    *notification.needs.NEEDS,
    *catalog.needs.NEEDS,
    *appraisal.needs.NEEDS,
]


def needs(user: Visitor, collections: QuerySet[Collection]) -> Iterator[tuple[Collection, str, str]]:
    """A collection, what needs doing in it, and where."""
    by_id = {collection.pk: collection for collection in collections}
    for need in NEEDS:
        theirs = {f"{need.collection}__in": collections_for(user, need.ability).filter(pk__in=by_id)}
        things = need.things().filter(**theirs).values_list(need.collection)
        for pk, count in things.annotate(Count("pk", distinct=True)).order_by(need.collection):
            yield by_id[pk], need.text % count, reverse(need.page, args=[by_id[pk].slug]) + need.query


@login_required
def staff_home(request: HttpRequest) -> HttpResponse:
    collections = collections_for(request.user, Ability.VIEW)
    counted = collections.annotate(site_count=Count("sites")).order_by("title")
    context = {"collections": counted, "needs": list(needs(request.user, collections))}
    return render(request, "archive_site/home.html", context | {"starts": starts_for(signed_in(request))})
