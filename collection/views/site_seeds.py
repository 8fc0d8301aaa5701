from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from collection.forms.site_parts import NewSeedForm, SeedDatesForm
from collection.models import Seed
from collection.permissions import Ability, signed_in, site_for
from collection.sites import seeds
from collection.sites.states import lock
from collection.views.sites import done, page_about
from core.web.confirmation import Question, ask_first
from core.web.form_errors import succeeds

_BUTTONS = {"main": seeds.make_main, "end": seeds.end_seed, "remove": seeds.remove_seed}


@login_required
def new_seed(request: HttpRequest, pk: int) -> HttpResponse:
    site, user = site_for(request.user, Ability.CURATE, pk=pk), signed_in(request)
    form = NewSeedForm(request.POST or None, initial=request.GET.dict())

    def add() -> None:
        data = form.cleaned_data
        if data["moved"]:
            seeds.move_site(site, data["url"], user, data["starts_on"])
        else:
            seeds.add_seed(site, data["url"], user, data["starts_on"], data["ends_on"])

    if succeeds(form, add):
        return done(request, site, _("The seed is added."))
    lead = _("Captures begin at each of a site's seeds. However its address changes, it stays one site and one record.")
    return page_about(request, site, "form", form=form, heading=_("Add a seed"), lead=lead, submit=_("Add the seed"))


@login_required
def edit_seed(request: HttpRequest, pk: int) -> HttpResponse:
    site, user = site_for(request.user, Ability.CURATE, seeds=pk), signed_in(request)
    seed = site.seeds.get(pk=pk)
    is_removal = request.POST.get("action") == "remove" and site.seeds.count() > 1
    if is_removal and (page := ask_first(request, _removal(seed, request.path), collection=site.collection)):
        return page
    if press := _BUTTONS.get(request.POST.get("action", "")):
        try:
            press(seed, user)
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
            return redirect(request.path)
        return done(request, site)
    form = SeedDatesForm(request.POST or None, instance=site.seeds.get(pk=pk))

    def save() -> None:
        lock(site)
        seeds.date_seed(form.stored(), form.instance.starts_on, form.instance.ends_on, user)

    if succeeds(form, save):
        return done(request, site)
    return page_about(request, site, "seed", form=form, seed=seed, heading=_("Change a seed"))


def _removal(seed: Seed, cancel_url: str) -> Question:
    effect = _(
        "The site will no longer be found by this address. If its owner has refused or set an embargo, that may stop "
        "covering other sites' copies of the address, which would then open. To avoid this, end the seed instead."
    )
    return Question(_("Remove the seed %s?") % seed.url, str(effect), str(_("Remove it")), cancel_url)
