"""The nomination forms for staff and for the public, with the live check and the description of a profile."""

import json
from contextlib import suppress

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import escape
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from collection.forms.nominations import NominationForm, PublicFormSettings, PublicNominationForm
from collection.forms.profiles import ProfileForm
from collection.models import Collection, PublicForm, Site
from collection.nominations import decisions
from collection.nominations.live_check import Remark, check_live
from collection.nominations.proposals import Proposal
from collection.nominations.public import TooMany, nominate_publicly, public_form_of
from collection.permissions import Ability, abilities, collection_for, require, signed_in
from collection.profiles import Profile
from collection.signals import captures_wanted
from collection.sites.seed_keys import clean_seed
from core.web.form_errors import errors_on

# Short enough for any web server's limit on an address, even in a script whose letters take nine bytes each.
_BOOKMARKLET = (
    "javascript:void(window.open(%s+'?'+new URLSearchParams({url:location.href,"
    "name:((document.querySelector('meta[property=\"og:site_name\"]')||{}).content||document.title).slice(0,100),"
    "reason:String(getSelection()).slice(0,250)}),'_blank','noopener'))"
)


def nominate(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_to_nominate_in(request, slug)
    advanced = Ability.DECIDE in abilities(request.user, collection)
    if request.GET.get("part") in ("type", "producers"):
        return _part(request, NominationForm(collection, None, request.POST.dict(), advanced=advanced))
    form = NominationForm(collection, request.POST or None, request.GET.dict(), advanced=advanced)
    if form.is_valid():
        with errors_on(form):
            if advanced and "add" in request.POST:
                site = _add_and_capture(request, collection, form.proposal())
            else:
                site = decisions.nominate(collection, form.proposal(), signed_in(request)).site
                messages.success(request, _("%s is nominated, and awaits a decision.") % site)
            if "another" in request.POST or request.POST.get("add") == "another":
                return redirect(f"{request.path}?producer_type={form.kind.pk if form.kind else ''}")
            return redirect(site)
    page = json.dumps(settings.APP_URL + reverse("collection:nominate", args=[slug]))
    context = {"collection": collection, "form": form, "may_add": advanced, "bookmarklet": _BOOKMARKLET % page}
    return render(request, "collection/nominations/nominate.html", context)


@transaction.atomic
def _add_and_capture(request: HttpRequest, collection: Collection, proposal: Proposal) -> Site:
    site = decisions.add(collection, proposal, signed_in(request))
    captures_wanted.send(Site, site_ids=[site.pk], actor=signed_in(request))
    is_asked_for = Site.objects.filter(pk=site.pk, captures__isnull=False).exists()
    text = _("%s is added, and is being captured.") if is_asked_for else _("%s is added, but cannot be captured yet.")
    messages.success(request, text % site)
    return site


@require_POST
def live_check(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_to_nominate_in(request, slug)
    form = ProfileForm(request.POST)
    try:
        url = clean_seed(request.POST.get("url", ""))
    except ValidationError as error:
        remarks = [Remark("error", error.messages[0])]
    else:
        remarks = check_live(url, (form.is_valid() and form.profile()) or Profile())
    return render(request, "collection/nominations/live_check.html", {"collection": collection, "remarks": remarks})


def collection_to_nominate_in(request: HttpRequest, slug: str) -> Collection:
    """Return the collection, if the user may nominate on its staff pages. A partner may only use the API."""
    collection = collection_for(request.user, Ability.NOMINATE, slug)
    require(request.user, Ability.VIEW, collection)
    return collection


def _part(request: HttpRequest, form: NominationForm) -> HttpResponse:
    """Render what depends on the producer's name or type. A profile that the nominator chose is left as it is."""
    context = {"form": form, "keep_profile": request.POST.get("profile-shortcut")}
    return render(request, f"collection/nominations/{request.GET['part']}_part.html", context)


@require_POST
def sentence(request: HttpRequest) -> HttpResponse:
    """Describe a profile form while it is filled in. The seed is the form's own `url`, or else the query's."""
    url = None
    with suppress(ValidationError):
        url = clean_seed(request.POST.get("url") or request.GET.get("url", ""))
    form = ProfileForm(request.POST, url=url, prefix=request.GET.get("prefix", "profile"))
    return HttpResponse(escape(form.sentence()))


def public_form_page(request: HttpRequest, slug: str, address: str) -> HttpResponse:
    """Show and take the public nomination form. `address` is the visitor's network address."""
    public = get_object_or_404(PublicForm.objects.select_related("collection"), collection__slug=slug, is_on=True)
    form = PublicNominationForm(public.collection, request.POST or None, request.GET.dict())
    status = 200
    if form.is_valid():
        guest = form.guest()
        try:
            is_new = nominate_publicly(public, form.proposal(), guest, address)
        except ValidationError as error:
            form.add_error(None, error)
            status = 429 if isinstance(error, TooMany) else 200
        else:
            again = _(
                "Thank you. That site has been nominated before, and we have added your nomination to its file. "
                "You will not hear from us about it."
            )
            messages.success(request, _("Thank you. We have your nomination.") if is_new else again)
            return redirect(guest if is_new else public)
    context = {"collection": public.collection, "public": public, "form": form}
    return render(request, "collection/nominations/public.html", context, status=status)


def public_form_settings(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = PublicFormSettings(request.POST or None, instance=public_form_of(collection))
    if form.is_valid():
        messages.success(request, _("The public form is on.") if form.save().is_on else _("The public form is off."))
        return redirect(request.path)
    public = public_form_of(collection)
    address = settings.APP_URL + public.get_absolute_url()
    context = {"collection": collection, "form": form, "public": public, "address": address}
    return render(request, "collection/nominations/switch.html", context)
