"""One site's permission, notice, embargo and override, and the withholding of its captures."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import Count
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from access import forms
from access.models import Permission
from access.policy import permissions, staff_only
from access.policy.effects import do_or_ask, name_of
from access.policy.explanations import captures_with_standing, standing_of, standing_of_site
from access.policy.listings import other_collections
from access.policy.statements import statement_of
from access.policy.withholding import set_withheld
from acquisition.imports.reports import held_captures
from acquisition.models import Capture
from collection.models import Site
from collection.permissions import Ability, abilities, collection_for, home_if_allowed, require, signed_in, site_for
from collection.timeline import Actor
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.pieces import moment

CAPTURES_PER_PAGE = 20


class FormSection(NamedTuple):
    """One of the page's forms."""

    title: Any
    form: type[ModelForm]
    save: Callable[[list[int], dict[str, Any], Actor], int]
    ability: Ability = Ability.CURATE


def _save_answer(ids: list[int], values: dict[str, Any], actor: Actor) -> int:
    return permissions.record_answer(ids, values["answer"], actor, source=values["source"], on=values["answered_on"])


def _save_notice(ids: list[int], values: dict[str, Any], actor: Actor) -> int:
    return permissions.record_notice(ids, values["noticed_on"], actor)


def _save_embargo(ids: list[int], values: dict[str, Any], actor: Actor) -> int:
    terms = {name.removeprefix("embargo_"): values[name] for name in Permission.EMBARGO_FIELDS}
    return permissions.set_embargo(ids, actor, **terms)


def _save_owner_embargo(ids: list[int], values: dict[str, Any], actor: Actor) -> int:
    return permissions.set_owner_embargo(ids, values["owner_embargo_until"], actor)


def _save_override(ids: list[int], values: dict[str, Any], actor: Actor) -> int:
    return permissions.set_override(ids, values["override"], values["override_reason"], actor)


PARTS = {
    "answer": FormSection(_("Permission"), forms.AnswerForm, _save_answer),
    "notice": FormSection(_("Notice"), forms.NoticeForm, _save_notice),
    "embargo": FormSection(_("Staff's embargo"), forms.EmbargoForm, _save_embargo),
    "owner-embargo": FormSection(_("Owner's embargo"), forms.OwnerEmbargoForm, _save_owner_embargo),
    "override": FormSection(_("Override"), forms.OverrideForm, _save_override, Ability.MANAGE),
}


def site_access(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    if site.listing_of_id:  # access is decided at its home
        home = home_if_allowed(request.user, Ability.VIEW, site)
        return redirect(site) if home == site else redirect("access:site", home.pk)
    can = abilities(request.user, site.collection)
    shown = {
        name: part.form(instance=permissions.permission_of(site), auto_id=f"{name}-%s")
        for name, part in PARTS.items()
        if part.ability in can
    }
    if request.method == "POST":
        name = request.POST.get("part", "")
        if name not in PARTS:
            raise BadRequest
        require(request.user, PARTS[name].ability, site.collection)
        form = PARTS[name].form(request.POST, instance=permissions.permission_of(site), auto_id=f"{name}-%s")
        shown[name] = form
        if form.is_valid():
            with errors_on(form):
                return _save(request, site, PARTS[name], form.cleaned_data)
    captures = captures_with_standing(site.captures.filter(state=Capture.State.FINISHED)).order_by("-captured_at")
    page = Paginator(captures, CAPTURES_PER_PAGE).get_page(request.GET.get("page"))
    misses = dict(site.captures.filter(pk__in=[each.pk for each in page]).values_list("pk").annotate(Count("misses")))
    context = {
        "collection": site.collection,
        "site": site,
        "standing": standing_of_site(site),
        "permission": permissions.permission_of(site),
        "statement": statement_of(site),
        "other_collections": other_collections(site),
        "policy": permissions.policy_in_words(site.collection),
        "parts": [(name, PARTS[name].title, form) for name, form in shown.items()],
        "page": page,
        "captures": [(capture, standing_of(capture), misses[capture.pk]) for capture in page],
    }
    return render(request, "access/site.html", context)


def _save(request: HttpRequest, site: Site, part: FormSection, values: dict[str, Any]) -> HttpResponse:
    question = Question(
        title=gettext("Change the %(what)s for %(site)s?") % {"what": str(part.title).lower(), "site": site},
        effect=gettext("It applies at once. A refusal or an embargo also covers copies of its pages in other sites."),
        button=gettext("Save the change"),
        cancel_url=request.path,
    )
    save = partial(part.save, [site.pk], values, signed_in(request))
    if page := do_or_ask(request, save, question, Site.objects.filter(pk=site.pk), site.collection):
        return page
    if "answer" in values and permissions.permission_of(site).override is not None:
        messages.warning(request, _("Saved, but a curator's override takes precedence over the owner's answer."))
    else:
        messages.success(request, _("Saved. It applies from now on."))
    return redirect("access:site", site.pk)


@require_POST
def withhold(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.REVIEW, captures=pk)
    withheld = "release" not in request.POST
    capture = get_object_or_404(site.captures, pk=pk)
    back = reverse("access:site", args=[site.pk])
    if withheld:
        title = gettext("Withhold this capture?")
        button = gettext("Withhold the capture")
        effect = gettext("Only staff will see it. You can release it again.")
    else:
        title = gettext("Release this capture?")
        button = gettext("Release the capture")
        effect = gettext("It opens at once to everyone who may see the site.")
    named = Group(gettext("The capture"), [f"{name_of(site)}, {moment(capture.at)}"])
    question = Question(title, effect, button, back, [named])
    change = partial(set_withheld, capture, withheld, request.POST.get("reason", ""), signed_in(request))
    with errors_as_message(request):
        if page := do_or_ask(request, change, question, Site.objects.filter(pk=site.pk), site.collection):
            return page
        done = _("The capture is withheld: only staff can see it.") if withheld else _("The capture is released.")
        messages.success(request, done)
    return redirect(back)


@require_POST
def open_capture(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.MANAGE, captures=pk)
    capture = get_object_or_404(site.captures, pk=pk)
    documents = capture.resources.filter(status=200).exclude(mime__regex="^(image|font)/|css|script")
    effect = gettext(
        "It was made signed in, so it shows what the site shows to that account, with the account's name. It opens "
        "at once to everyone who may see the site, and they may copy it. Make sure that the owner agrees."
    )
    if capture.is_unlisted:
        effect = gettext("It opens at once to everyone who may see the site, and they may copy it.")
    question = Question(
        gettext("Open this capture?"),
        effect,
        gettext("Open the capture"),
        capture.get_absolute_url(),
        [
            Group(gettext("The capture"), [f"{name_of(site)}, {moment(capture.at)}"]),
            Group(gettext("Its pages and documents"), sorted(set(documents.values_list("url", flat=True)))),
        ],
    )
    change = partial(staff_only.open_capture, capture, signed_in(request))
    with errors_as_message(request):
        if page := do_or_ask(request, change, question, Site.objects.filter(pk=site.pk), site.collection):
            return page
        messages.success(request, _("The capture is opened. The site's usual rules decide who sees it."))
    return redirect("access:site", site.pk)


@require_POST
def release_imported(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CURATE, slug)
    back = reverse("acquisition:warc_imports", args=[slug])
    captures = list(held_captures().filter(site__collection=collection))
    if captures:
        named = Group(gettext("The captures"), [f"{name_of(each.site)}, {moment(each.at)}" for each in captures])
        effect = gettext("They open at once, as far as their sites are open. Others may then copy them.")
        question = Question(gettext("Release the imported captures?"), effect, gettext("Release them"), back, [named])
        if page := ask_first(request, question, collection=collection):
            return page
        for capture in captures:
            set_withheld(capture, False, "", signed_in(request))
        messages.success(request, _("The imported captures are released."))
    return redirect(back)
