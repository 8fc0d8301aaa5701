"""Publishing from the pages. Each asks first, from the plan that it then carries out."""

from collections.abc import Sequence
from dataclasses import replace

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from catalog.models import Record
from catalog.records.background import publish_soon
from catalog.records.listed_sites import bring_home, unshown_in
from catalog.records.publication import Plan, plan_publication, some_lines
from collection.models import Collection, Site
from collection.permissions import Ability, abilities, collection_for, signed_in, site_for
from collection.sites.bulk import collections_of
from core.web.confirmation import CONFIRMED, Group, Question, ask_first


@require_POST
def publish_record(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CATALOGUE, record=pk)
    return publish_chosen(request, site.collection, Record.objects.filter(pk=pk), site.get_absolute_url())


@require_POST
def publish_collection(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    plan = plan_publication(collection, Record.objects.all(), launching=True)
    back_url = reverse("collection_overview", args=[slug])
    actor = signed_in(request)
    unshown = unshown_in(collection, actor)
    moving = _(
        "Moved here and published, since their home is not launched. They stay listed there, and its earlier "
        "captures are withheld"
    )
    question = question_for(plan, back_url, len(unshown.movable))
    groups = [
        *question.groups,
        Group(moving, [site.url for site in unshown.movable], is_warning=True),
        Group(_("Listed from other collections"), unshown.remarks, is_warning=True),
    ]
    if plan.due or plan.launching or unshown.movable:
        asking = ask_first(request, replace(question, groups=groups), collection=collection)
        if asking:
            return asking
    if moved := bring_home(unshown.movable, actor):
        plan = plan_publication(collection, Record.objects.all(), launching=True)
    messages.success(request, str(publish_soon(plan, actor)))
    if lines := [*unshown.remarks, *moved]:
        messages.warning(request, " ".join(some_lines(lines)))
    return redirect(back_url)


def publish_sites(request: HttpRequest, collection: Collection, sites: QuerySet[Site]) -> HttpResponse:
    """Publish the records of these sites, and name the sites that have none."""
    chosen = Site.objects.filter(pk__in=sites.values("pk"))
    _tell_of_listings(request, chosen)
    return publish_chosen(request, collection, Record.objects.filter(site__in=chosen), unapproved=_unapproved(chosen))


def _unapproved(sites: QuerySet[Site]) -> list[str]:
    return list(sites.filter(record=None, listing_of=None).order_by("pk").values_list("url", flat=True))


def _tell_of_listings(request: HttpRequest, sites: QuerySet[Site]) -> None:
    if sites.exclude(listing_of=None).exists() and CONFIRMED not in request.POST:
        messages.info(request, _("A site that is only listed here is published in its home collection."))


def publish_across(request: HttpRequest, sites: QuerySet[Site]) -> HttpResponse:
    """Publish the records of sites in any collections, after one question. It launches none of them."""
    back_url = request.get_full_path()
    _tell_of_listings(request, sites)
    plans = []
    groups = []
    for collection in collections_of(sites):
        own = Site.objects.filter(pk__in=sites.values("pk"), collection=collection)
        plan = plan_publication(collection, Record.objects.filter(site__in=own), launching=False)
        plan.unapproved = _unapproved(own)
        plans.append(plan)
        groups += [replace(each, heading=f"{collection}: {each.heading}") for each in question_for(plan, "").groups]
    if not plans:
        messages.error(request, _("Tick at least one record or approved site."))
    elif count := sum(len(plan.due) for plan in plans):
        title = ngettext("Publish %d record", "Publish %d records", count) % count
        if asking := ask_first(request, replace(question_for(plans[0], back_url), title=f"{title}?", groups=groups)):
            return asking
    for plan in plans:
        messages.success(request, f"{plan.collection}: {publish_soon(plan, signed_in(request))}")
    return redirect(back_url)


def publish_chosen(
    request: HttpRequest,
    collection: Collection,
    chosen: QuerySet[Record],
    back_url: str = "",
    unapproved: Sequence[str] = (),
) -> HttpResponse:
    """Ask, and then publish. The form's `launch` asks to launch the collection too, which only its curator may.

    A record that is withdrawn or has a serious finding is published only if no other kind was chosen with it.
    """
    back_url = back_url or request.get_full_path()
    if not chosen.exists():
        messages.error(request, _("Tick at least one record or approved site."))
        return redirect(back_url)
    launching = "launch" in request.POST and Ability.MANAGE in abilities(request.user, collection)
    plan = plan_publication(collection, chosen, launching=launching)
    if len(plan.left_out) == len(plan.site_ids):
        plan = plan_publication(collection, chosen, launching=launching, withdrawn_too=True, despite_findings=True)
    plan.unapproved = unapproved
    return _ask_and_publish(request, plan, back_url)


def question_for(plan: Plan, cancel_url: str, to_be_moved: int = 0) -> Question:
    count = len(plan.due) + to_be_moved
    title = ngettext("Publish %d record", "Publish %d records", count) % count
    if plan.launching:
        title = _("%(publish)s, and launch the collection") % {"publish": title}
    effect = _(
        "Once the collection is launched, anyone can read a published record, and replay its site as far as the "
        "access rules allow. You can withdraw a record later, but others may have copied it by then."
    )
    if plan.left_out:
        effect += " " + _("To publish a record that is left out, tick it alone under Publish › Records.")
    groups = [
        Group(_("Published despite a warning"), [str(each) for each in plan.due if each.warning], is_warning=True),
        Group(_("Left out"), [str(each) for each in plan.left_out], is_warning=True),
        Group(_("Left out, since they are not approved and so have no record"), plan.unapproved),
        Group(_("To be published"), [str(each) for each in plan.due if not each.warning]),
        Group(
            _("Published earlier, and public from the launch"),
            [str(each) for each in plan.launched],
            is_warning=any(each.warning for each in plan.launched),
        ),
    ]
    return Question(f"{title}?", effect, _("Publish"), cancel_url, groups)


def _ask_and_publish(request: HttpRequest, plan: Plan, back_url: str) -> HttpResponse:
    if plan.due or plan.launching:
        asking = ask_first(request, question_for(plan, back_url), collection=plan.collection)
        if asking:
            return asking
    messages.success(request, publish_soon(plan, signed_in(request)))
    return redirect(back_url)
