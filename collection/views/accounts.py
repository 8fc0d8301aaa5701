from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from collection import accounts
from collection.forms.accounts import AccountForm, TokenForm
from collection.permissions import signed_in


def first_administrator(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.accepts_first_administrator(token):
        return render(request, "collection/first_administrator.html", status=404)
    form = AccountForm(request.POST or None)
    if form.is_valid():
        user = form.save(commit=False)
        accounts.create_first_administrator(user)
        login(request, user, "django.contrib.auth.backends.ModelBackend")
        return redirect("staff_home")
    return render(request, "collection/first_administrator.html", {"form": form})


@login_required
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    user, form, secret = signed_in(request), TokenForm(request.POST or None), ""
    if form.is_valid():
        secret, form = accounts.create_token(user, form.cleaned_data["name"]), TokenForm()
    return render(request, "collection/tokens.html", {"form": form, "secret": secret, "tokens": user.api_tokens.all()})


@login_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(signed_in(request).api_tokens, pk=pk)
    token.delete()
    messages.success(request, _("The token “%(name)s” no longer works.") % {"name": token})
    return redirect("collection:tokens")
