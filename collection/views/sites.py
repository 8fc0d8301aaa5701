"""Changing one site and its seeds. Its own page, which spans the apps, is in dashboard/views/sites.py."""

from collections.abc import Callable, Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from collection.filters import SiteSearch
from collection.forms.sites import (
    CaptureForm,
    NewSeedForm,
    PasswordForm,
    ProducerForm,
    ReasonForm,
    SeedDatesForm,
    SiteForm,
)
from collection.models import Collection, FieldValue, Producer, Seed, Site, SitePassword
from collection.permissions import Ability, collections_for, signed_in, site_for
from collection.sites import credentials, seeds, states
from collection.sites.edits import launched_by_type
from collection.sites.merge import Merger, merge_sites
from collection.sites.producers import FOUND
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, succeeds
from core.web.ids import id_in

MAX_OFFERED = 20


def page_about(request: HttpRequest, owner: Site | Producer, template: str, **context: Any) -> HttpResponse:
    return render(request, f"collection/sites/{template}.html", {"collection": owner.collection, "of": owner} | context)


def done(request: HttpRequest, to: Any, message: Any = "") -> HttpResponse:
    messages.success(request, message or _("Saved."))
    return redirect(to)


def ask_before_opening(
    request: HttpRequest, collection: Collection, opened: Sequence[Site], lost: Sequence[str] = ()
) -> HttpResponse | None:
    """Return the page that asks before a new producer type launches sites or drops values, unless there is no need."""
    if opened:
        title = _("Change the type, and make sites public?")
        effect = _("That producer type is launched, so these published sites become public as soon as they have it.")
    elif lost:
        title = _("Change the type, and lose these values?")
        effect = _("They belong to the present type's fields. Changing the type back does not restore them.")
    else:
        return None
    groups = [
        Group(_("Become public"), [states.described(site) for site in opened], is_warning=True),
        Group(_("Values that are lost"), lost, is_warning=True),
    ]
    question = Question(title, effect, _("Change the type"), request.get_full_path(), groups)
    return ask_first(request, question, collection=collection)


def ask_before_retyping(request: HttpRequest, form: ProducerForm) -> HttpResponse | None:
    if not (form.owner and form.is_valid() and form.changes_type()):
        return None
    producer_id = form.owner.producer_id if isinstance(form.owner, Site) else form.owner.pk
    opened = launched_by_type(Producer.objects.filter(pk=producer_id), form.cleaned_data["type"])
    values = FieldValue.objects.filter(Q(producer=producer_id) | Q(site__producer=producer_id))
    rows = values.exclude(field__producer_type=form.cleaned_data["type"]).order_by("pk")
    lost = [f"{label}: {term or text}" for label, term, text in rows.values_list("field__label", "term__label", "text")]
    return ask_before_opening(request, form.owner.collection, opened, lost)


def edit_site(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    form = SiteForm(site, request.POST or None, request.GET.get("type"))
    if page := ask_before_retyping(request, form):
        return page
    if succeeds(form, lambda: form.save(signed_in(request))):
        return done(request, site)
    others = site.producer.sites.filter(state__in=FOUND).exclude(pk=pk).count()
    return page_about(request, site, "details", form=form, other_sites=others, heading=_("Edit details"))


def edit_profile(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    form = CaptureForm(site, request.POST or None)
    if succeeds(form, lambda: form.save(signed_in(request))):
        return done(request, site, _("Saved. It applies from the next capture."))
    heading = _("Profile and frequency")
    return page_about(request, site, "profile", form=form, profile_form=form.profile_form, heading=heading)


@sensitive_post_parameters()
def password(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    user = signed_in(request)
    if request.POST.get("action") == "remove":
        effect = _("It cannot be brought back. Captures get only what the site shows without signing in.")
        question = Question(_("Remove the password of %s?") % site, effect, _("Remove the password"), request.path)
        if page := ask_first(request, question, collection=site.collection):
            return page
        credentials.remove_password(site, user)
        return done(request, site, _("The password is removed."))
    stored = SitePassword.objects.filter(site=site).first()
    form = PasswordForm(request.POST or None, initial={"sign_in_page": stored and stored.sign_in_page})
    if succeeds(form, lambda: credentials.set_password(site, actor=user, **form.cleaned_data)):
        signs_in = form.cleaned_data["sign_in_page"] or form.cleaned_data["cookies"]
        to = reverse("appraisal:sign_in_trial", args=[pk]) if signs_in else site
        return done(request, to, _("It is stored, and will not be shown again."))
    context = {"stored": stored, "problem": stored and credentials.problem_with(stored)}
    return page_about(request, site, "password", form=form, heading=_("Password or cookies for captures"), **context)


def deactivate(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    form = ReasonForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        if states.deactivate(Site.objects.filter(pk=pk), signed_in(request), form.cleaned_data["reason"]):
            return done(request, site, _("The site is deactivated."))
        form.add_error(None, _("Only an approved site can be deactivated."))
    lead = _("It will no longer be captured. Its captures and its record stay, and you can reactivate it.")
    if site.listing_of_id or site.listings.exists():
        lead = _("It will no longer be captured for this collection. Any other that has it goes on capturing it.")
    return page_about(request, site, "form", form=form, heading=_("Deactivate"), lead=lead, submit=_("Deactivate"))


@require_POST
def reactivate(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    with errors_as_message(request):
        if states.reactivate(Site.objects.filter(pk=pk), signed_in(request)):
            messages.success(request, _("The site is active again."))
    return redirect(site)


def merge(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    picker = _Picker(request, site, site.collection.sites.all())
    if request.method == "POST" and (kept := picker.chosen()):
        names = {"merged": states.described(site), "kept": states.described(kept)}
        title = _("Merge %(merged)s into %(kept)s?") % names
        effect = _(
            "The kept site gains the other's captures and correspondence, and keeps its own record and profile. "
            "Where their access differs, the stricter rule holds for both. This cannot be undone."
        )
        user = signed_in(request)
        try:
            page = merge_if_confirmed(request, site.collection, title, effect, lambda: [merge_sites(site, kept, user)])
        except ValidationError as error:
            picker.error = " ".join(error.messages)
            site.refresh_from_db()
        else:
            return page or done(request, kept, _("The two are now one site."))
    return page_about(request, site, "merge", picker=picker, heading=_("Merge into another site"))


def successor(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    user = signed_in(request)
    picker = _Picker(request, site, Site.objects.filter(collection__in=collections_for(user, Ability.VIEW)))
    unlink = request.POST.get("action") == "unlink"
    if request.method == "POST" and (unlink or picker.chosen()):
        try:
            _link_as_shown(request, site, None if unlink else picker.chosen())
        except ValidationError as error:
            picker.error = " ".join(error.messages)
        else:
            if request.POST.get("deactivate") and not unlink:
                states.deactivate(Site.objects.filter(pk=pk), user, _("it has a successor"))
            return done(request, site)
    return page_about(request, site, "successor", picker=picker, heading=_("Link to a successor"))


@transaction.atomic
def _link_as_shown(request: HttpRequest, site: Site, chosen: Site | None) -> None:
    """Set the successor, unless that would replace another than the one that the page showed."""
    states.lock(site)
    present = str(site.successor_id or "")
    if chosen != site.successor and request.POST.get("seen", present) != present:
        raise ValidationError(_("Someone else has just changed the successor. Save again to replace it with yours."))
    states.set_successor(site, chosen, signed_in(request))


class _Picker:
    """Finding and choosing another site."""

    def __init__(self, request: HttpRequest, site: Site, among: Any) -> None:
        self.query = request.GET.get("q", "")
        self.picked = request.POST.get("other", "")
        self.error = ""
        self._others = among.filter(state__in=FOUND).exclude(pk=site.pk).select_related("producer", "collection")

    def matches(self) -> list[Site]:
        found = SiteSearch().filter(self._others, self.query).order_by("sort_name", "pk")
        return list(found[:MAX_OFFERED]) if self.query.strip() else []

    def chosen(self) -> Site | None:
        other = self._others.filter(pk=id_in(self.picked)).first()
        if not other:
            self.error = _("Choose one of the sites.")
        return other


_BUTTONS = {"main": seeds.make_main, "end": seeds.end_seed, "remove": seeds.remove_seed}


def new_seed(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    user = signed_in(request)
    form = NewSeedForm(request.POST or None, initial=request.GET.dict())

    def add() -> None:
        data = form.cleaned_data
        if data["moved"]:
            seeds.move_site(site, data["url"], user, data["starts_on"])
        else:
            seeds.add_seed(site, data["url"], user, data["starts_on"], data["ends_on"])

    if succeeds(form, add):
        return done(request, site, _("The seed is added."))
    lead = _("Captures begin at each of a site's seeds. A site keeps its one record when its address changes.")
    return page_about(request, site, "form", form=form, heading=_("Add a seed"), lead=lead, submit=_("Add the seed"))


def edit_seed(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, seeds=pk)
    seed = site.seeds.get(pk=pk)
    is_removal = request.POST.get("action") == "remove" and site.seeds.count() > 1
    if is_removal and (page := ask_first(request, _removal(seed, request.path), collection=site.collection)):
        return page
    if press := _BUTTONS.get(request.POST.get("action", "")):
        with errors_as_message(request):
            press(seed, signed_in(request))
            return done(request, site)
        return redirect(request.path)
    form = SeedDatesForm(request.POST or None, instance=site.seeds.get(pk=pk))

    def save() -> None:
        states.lock(site)
        seeds.date_seed(form.stored(), form.instance.starts_on, form.instance.ends_on, signed_in(request))

    if succeeds(form, save):
        return done(request, site)
    return page_about(request, site, "seed", form=form, seed=seed, heading=_("Change a seed"))


def _removal(seed: Seed, cancel_url: str) -> Question:
    effect = _(
        "The site will no longer be found by this address. If its owner has refused or set an embargo, that may stop "
        "covering other sites' copies of the address, which would then be public. To avoid this, end the seed instead."
    )
    return Question(_("Remove the seed %s?") % seed.url, effect, _("Remove it"), cancel_url)


def merge_if_confirmed(
    request: HttpRequest, collection: Collection, title: str, effect: str, merge: Callable[[], Sequence[Merger]]
) -> HttpResponse | None:
    """Return the page that names what the merge does and asks, or None once it is done.

    The merge is carried out to learn that, and rolled back unless this request agrees to just that result.
    """
    with transaction.atomic():
        mergers = merge()
        groups = [
            Group(_("The one that is kept gains"), [line for merger in mergers for line in merger.gained]),
            Group(_("Not carried over"), [line for merger in mergers for line in merger.left_out], is_warning=True),
        ]
        question = Question(title, effect, _("Merge"), request.get_full_path(), groups)
        page = ask_first(request, question, collection=collection)
        transaction.set_rollback(page is not None)
    return page
