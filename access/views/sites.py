"""One site's permission, notice, embargo and override, and the withholding of its captures."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest, ValidationError
from django.core.paginator import Paginator
from django.db.models import Count
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from access import forms, permissions
from access.explaining import captures_with_standing, standing_of, standing_of_site
from access.statements import statement_of
from access.withholding import set_withheld
from acquisition.models import Capture
from collection.permissions import Ability, abilities, require, signed_in, site_for
from collection.timeline import Actor

CAPTURES_PER_PAGE = 20


class Part(NamedTuple):
    """One of the page's forms."""

    title: Any
    form: type[ModelForm]
    ability: Ability
    save: Callable[[list[int], dict[str, Any], Actor], int]


PARTS = {
    "answer": Part(
        _("Permission"),
        forms.AnswerForm,
        Ability.CURATE,
        lambda ids, v, actor: permissions.record_answer(
            ids, v["answer"], actor, source=v["source"], on=v["answered_on"]
        ),
    ),
    "notice": Part(
        _("Notice"),
        forms.NoticeForm,
        Ability.CURATE,
        lambda ids, v, actor: permissions.record_notice(ids, v["noticed_on"], actor),
    ),
    "embargo": Part(
        _("Embargo"),
        forms.EmbargoForm,
        Ability.CURATE,
        lambda ids, v, actor: permissions.set_embargo(ids, actor, **{k.removeprefix("embargo_"): v[k] for k in v}),
    ),
    "override": Part(
        _("Override"),
        forms.OverrideForm,
        Ability.MANAGE,
        lambda ids, v, actor: permissions.set_override(ids, v["override"], v["override_reason"], actor),
    ),
}


@login_required
def site_access(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    can = abilities(request.user, site.collection)
    shown = {
        name: part.form(instance=permissions.permission_of(site)) for name, part in PARTS.items() if part.ability in can
    }
    if request.method == "POST":
        if (name := request.POST.get("part", "")) not in PARTS:
            raise BadRequest
        require(request.user, PARTS[name].ability, site.collection)
        form = shown[name] = PARTS[name].form(request.POST, instance=permissions.permission_of(site))
        try:
            if form.is_valid():
                PARTS[name].save([pk], form.cleaned_data, signed_in(request))
                messages.success(request, _("Saved. It applies from now on."))
                return redirect("access:site", pk)
        except ValidationError as error:
            form.add_error(None, error)
    captures = captures_with_standing(site.captures.filter(state=Capture.State.FINISHED)).order_by("-captured_at")
    page = Paginator(captures, CAPTURES_PER_PAGE).get_page(request.GET.get("page"))
    misses = dict(site.captures.filter(pk__in=[each.pk for each in page]).values_list("pk").annotate(Count("misses")))
    context = {
        "collection": site.collection,
        "site": site,
        "standing": standing_of_site(site),
        "permission": permissions.permission_of(site),
        "statement": statement_of(site),
        "policy": permissions.policy_in_words(site.collection),
        "parts": [(name, PARTS[name].title, form) for name, form in shown.items()],
        "page": page,
        "captures": [(capture, standing_of(capture), misses[capture.pk]) for capture in page],
    }
    return render(request, "access/site.html", context)


@login_required
@require_POST
def withhold(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.REVIEW, captures=pk)
    withheld = "release" not in request.POST
    try:
        set_withheld(
            get_object_or_404(site.captures, pk=pk), withheld, request.POST.get("reason", ""), signed_in(request)
        )
    except ValidationError as error:
        messages.error(request, error.messages[0])
    else:
        done = _("The capture is withheld: only staff can see it.") if withheld else _("The capture is released.")
        messages.success(request, done)
    return redirect("access:site", site.pk)
