"""Making an account, and looking after one's own."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from collection.accounts import invitations
from collection.accounts.first_administrator import accepts_first_administrator, create_first_administrator
from collection.forms.accounts import AccountForm, OwnDetailsForm
from collection.permissions import signed_in
from core.web.form_errors import errors_on

BACKEND = "django.contrib.auth.backends.ModelBackend"


def first_administrator(request: HttpRequest, token: str) -> HttpResponse:
    template = "collection/accounts/first_administrator.html"
    if not accepts_first_administrator(token):
        return render(request, template, status=404)
    form = AccountForm(request.POST or None)
    if form.is_valid():
        user = form.save(commit=False)
        create_first_administrator(user)
        login(request, user, BACKEND)
        return redirect("staff_home")
    return render(request, template, {"form": form})


@never_cache
def accept_invitation(request: HttpRequest, secret: str) -> HttpResponse:
    template = "collection/accounts/invitation.html"
    invitation = invitations.find_invitation(secret)
    if not invitation:
        return render(request, template, status=404)
    form = AccountForm(request.POST or None, initial={"email": invitation.email})
    if form.is_valid():
        with errors_on(form):
            user = form.save(commit=False)
            invitations.accept(invitation, user)
            login(request, user, BACKEND)
            return redirect("staff_home")
    context = {"form": form, "invitation": invitation, "offer": invitations.whole_offer(invitation)}
    return render(request, template, context)


@login_required
def account(request: HttpRequest) -> HttpResponse:
    form = OwnDetailsForm(request.POST or None, instance=User.objects.get(pk=signed_in(request).pk))
    if form.is_valid():
        form.instance.save(update_fields=form.Meta.fields)
        messages.success(request, _("Your details are saved."))
        return redirect("collection:account")
    return render(request, "collection/accounts/account.html", {"form": form})
