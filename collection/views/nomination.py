"""One nomination: reviewed by staff, and followed by its nominator."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from collection.forms.nominations import AdjustmentForm, AnswerForm
from collection.models import Bucket, Nomination
from collection.nominations import decisions
from collection.nominations.news import mark_read
from collection.permissions import Ability, abilities, collections_for, may_curate, require, signed_in
from collection.profiles.crawl_settings import bucket_id_of, profile_of
from collection.profiles.descriptions import describe
from collection.schema.values import values_of
from collection.timeline import Actor
from collection.views.nominations import decide
from core.web.form_errors import errors_as_message, errors_on

_NOMINATIONS = Nomination.objects.select_related("site__collection", "site__producer__type", "nominator", "guest")


@login_required
def review(request: HttpRequest, pk: int) -> HttpResponse:
    user = signed_in(request)
    own = Q(nominator=user, site__collection__in=collections_for(user, Ability.KNOW))
    nomination = get_object_or_404(
        _NOMINATIONS, own | Q(site__collection__in=collections_for(user, Ability.VIEW)), pk=pk
    )
    site, is_own = nomination.site, nomination.nominator == user
    if Ability.VIEW not in abilities(user, site.collection):
        return _followed(request, nomination, user, "collection/nominations/follow.html", {})
    form = AdjustmentForm(site)
    if "answer" in request.POST and not is_own:
        raise PermissionDenied
    if request.method == "POST" and "answer" not in request.POST:
        require(user, Ability.DECIDE, site.collection)
        with transaction.atomic():
            if "seen" in request.POST:
                nomination = _NOMINATIONS.select_for_update(of=["self", "site"]).get(pk=pk)
                form = AdjustmentForm(nomination.site, request.POST)
            if response := _act(request, nomination, form):
                return response
        nomination = _NOMINATIONS.get(pk=pk)
    context = {
        "form": form,
        "is_own": is_own,
        "has_known_producer": decisions.has_known_producer(site),
        "rejections": site.nominations.filter(state=Nomination.State.REJECTED, pk__lt=pk).order_by("pk"),
        "values": values_of([site])[site.pk],
        "sentence": describe(profile_of(site), site.url, with_reason=may_curate(user, site.collection_id)),
        "bucket": Bucket.objects.filter(pk=bucket_id_of(site) or 0).first(),
    }
    template = "collection/nominations/review.html"
    if is_own:
        return _followed(request, nomination, user, template, context)
    return render(request, template, context | {"nomination": nomination, "collection": site.collection})


@never_cache
def follow(request: HttpRequest, token: str) -> HttpResponse:
    """For a nominator without an account."""
    nomination = get_object_or_404(_NOMINATIONS, guest__token=token)
    return _followed(request, nomination, None, "collection/nominations/follow.html", {})


def _followed(
    request: HttpRequest, nomination: Nomination, actor: Actor, template: str, more: dict[str, Any]
) -> HttpResponse:
    form = AnswerForm(request.POST if "answer" in request.POST else None)
    if form.is_valid():
        with errors_on(form):
            decisions.answer(nomination, actor, form.cleaned_data["answer"])
            messages.success(request, _("Thank you. Your nomination is back in the queue, with your answer."))
            return redirect(request.path)
    mark_read(Nomination.objects.filter(pk=nomination.pk))
    context = {"nomination": nomination, "collection": nomination.site.collection, "answer_form": form}
    return render(request, template, context | more)


def _act(request: HttpRequest, nomination: Nomination, form: AdjustmentForm) -> HttpResponse | None:
    """None if the form must be corrected. A decision leads on to the next nomination in the queue."""
    if request.POST.get("action") == "separate":
        with errors_as_message(request):
            decisions.separate(nomination, signed_in(request))
            messages.success(request, _("The site now has a producer of its own."))
        return redirect(nomination)
    if form.is_bound:
        changed = None
        if form.is_valid():
            with errors_on(form):
                changed = decisions.adjust(nomination, signed_in(request), *form.chosen())
        if changed is None:
            return None
        if request.POST.get("action") != "approve":
            messages.success(request, _("The changes are saved.") if changed else _("Nothing was changed."))
            return redirect(nomination)
    if not decide(request, Nomination.objects.filter(pk=nomination.pk)) or request.POST["action"] == "reconsider":
        return redirect(nomination)
    collection = nomination.site.collection
    waiting = Nomination.objects.filter(site__collection=collection, state=Nomination.State.PENDING).order_by("pk")
    following = waiting.filter(pk__gt=nomination.pk).first() or waiting.first()
    if not following:
        return redirect("collection:queue", collection.slug)
    text = _("That was %(last)s. This is the next in the queue.")
    messages.info(request, text % {"last": nomination.site})
    return redirect(following)
