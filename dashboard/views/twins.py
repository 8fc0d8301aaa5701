"""Joining the twins that an archive has: one pair after a look at all that it changes, or many in the background."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from access.policy.effects import name_of
from collection.background import queue, runs
from collection.models import Collection, Site
from collection.permissions import Ability, collections_for, signed_in
from collection.sites.listing_actions import keep_apart
from collection.sites.twins import Pair, pairs_in
from collection.views.background import follow
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message
from core.web.ids import id_in
from dashboard import sharing

PER_PAGE = 50
JOINED_AT_ONCE = 5  # more are left to the worker


def twin_list(request: HttpRequest) -> HttpResponse:
    """List the twins in the collections that the user curates, and join them or keep them apart."""
    managed = collections_for(request.user, Ability.MANAGE)
    if request.method == "POST":
        with errors_as_message(request):
            pairs = _chosen(request, managed)
            if request.POST.get("action") == "separate":
                return _separate(request, pairs)
            return _join_one(request, pairs[0]) if len(pairs) == 1 else _join_many(request, pairs)
        return redirect(request.get_full_path())
    page = Paginator(pairs_in(managed), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "dashboard/twins.html", {"page": page})


def _chosen(request: HttpRequest, managed: QuerySet[Collection]) -> list[Pair]:
    if "everything" in request.POST and (pairs := pairs_in(managed)):
        return pairs
    ticked = list(dict.fromkeys(request.POST.getlist("pair")))
    if not 0 < len(ticked) <= PER_PAGE:
        raise ValidationError(_("Tick from 1 to %d sites.") % PER_PAGE)
    allowed = Site.objects.filter(collection__in=managed).select_related("collection", "producer")
    ids = (text.partition("-")[::2] for text in ticked)
    return [Pair(*(get_object_or_404(allowed, pk=id_in(pk)) for pk in both)) for both in ids]


@transaction.atomic
def _separate(request: HttpRequest, pairs: list[Pair]) -> HttpResponse:
    for pair in pairs:
        if not pair.twin.listing_of_id:
            keep_apart(pair.twin, signed_in(request))
    messages.success(request, _("They stay apart. You can still join them from a site's page."))
    return redirect("twins")


def _effect() -> str:
    return _(
        "Twins become one site, with all the captures, one record and the stricter of the owner's answers. The other "
        "collection goes on listing it, with its own fields and frequency. This cannot be undone."
    )


def _in_words(pair: Pair) -> str:
    names = {"site": name_of(pair.home), "home": pair.home.collection, "other": pair.twin.collection}
    return _("%(site)s: at home in “%(home)s”, listed in “%(other)s”") % names


def _join_one(request: HttpRequest, pair: Pair) -> HttpResponse:
    back = pair.home.get_absolute_url() if "from_site" in request.POST else reverse("twins")
    named = Group(_("To be joined"), [_in_words(pair)])
    with transaction.atomic():
        outcome = sharing.join_twin(pair.twin, pair.home, signed_in(request))
        question = Question(_("Join the twins?"), _effect(), _("Join"), back, [named, *outcome.groups()])
        if page := ask_first(request, question):
            transaction.set_rollback(True)
            return page
    messages.success(request, _("The two are now one site."))
    return redirect(back)


def _join_many(request: HttpRequest, pairs: list[Pair]) -> HttpResponse:
    promise = _(
        "Nothing opens: a twin's captures that are not public are withheld, if the home would show them. A pair for "
        "which anything would close is left as it is, for you to join by itself."
    )
    title = _("Join %s pairs of twins?") % f"{len(pairs):,}"
    groups = [Group(_("To be joined"), [_in_words(pair) for pair in pairs])]
    if page := ask_first(request, Question(title, f"{_effect()} {promise}", _("Join"), reverse("twins"), groups)):
        return page
    arguments = {"pairs": [[pair.twin.pk, pair.home.pk] for pair in pairs]}
    task = queue.add(sharing.join_in_turn, _("Joining twins"), len(pairs), signed_in(request), arguments=arguments)
    if len(pairs) <= JOINED_AT_ONCE:
        runs.attempt(task)
        task.refresh_from_db()
    else:
        queue.wake_worker()
    return follow(request, task)
