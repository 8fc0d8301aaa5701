"""One's own API tokens, and the administrators' list of everyone's."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from collection.accounts.tokens import create_token, revoke_tokens
from collection.forms.tokens import TokenFilters, TokenForm
from collection.models import ApiToken
from collection.permissions import require_administrator, signed_in
from core.web.confirmation import Group, Question, ask_first
from core.web.listing import Column, Listing
from core.web.pieces import person

COLUMNS = [
    Column(
        "owner",
        _("Owner"),
        lambda token: person(token.user),
        "user__username",
        lambda token: reverse("collection:person", args=[token.user_id]),
    ),
    Column("name", _("Name"), str, "name"),
    Column("collections", _("Collections"), lambda token: token.reach),
    Column("rights", _("Rights"), lambda token: token.rights, "can_write"),
    Column("made", _("Created"), lambda token: token.created_at, "created_at", style="date"),
    Column("used", _("Last used"), lambda token: token.last_used_at, "last_used_at", style="date"),
]


@never_cache
def own_tokens(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = TokenForm(user, request.POST or None)
    secret = ""
    if form.is_valid():
        secret = create_token(user, **form.cleaned_data)
        form = TokenForm(user)
    tokens = user.api_tokens.prefetch_related("collections")
    context = {"form": form, "secret": secret, "tokens": tokens, "origin": settings.APP_URL}
    return render(request, "collection/accounts/tokens.html", context)


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(signed_in(request).api_tokens, pk=pk)
    return _revoke(request, [token], reverse("collection:tokens"))


def all_tokens(request: HttpRequest) -> HttpResponseBase:
    require_administrator(request.user)
    tokens = ApiToken.objects.select_related("user").prefetch_related("collections")
    listing = Listing(request, TokenFilters(request.GET, tokens), COLUMNS, "owner")
    if request.method == "POST":
        if chosen := list(listing.selected()):
            return _revoke(request, chosen, request.get_full_path())
        messages.error(request, _("Tick at least one token."))
        return redirect(request.get_full_path())
    return listing.respond("collection/people/tokens.html", {"has_any": tokens.exists()}, "tokens")


def _revoke(request: HttpRequest, tokens: list[ApiToken], back: str) -> HttpResponse:
    question = Question(
        ngettext("Revoke this token?", "Revoke these tokens?", len(tokens)),
        _("Every program that uses one is refused at once, and needs a new token. This cannot be undone."),
        _("Revoke"),
        back,
        [Group(_("Tokens"), [f"{token} ({token.user.username})" for token in tokens])],
    )
    if page := ask_first(request, question):
        return page
    revoke_tokens(tokens)
    for token in tokens:
        messages.success(request, _("The token “%(name)s” no longer works.") % {"name": token})
    return redirect(back)
