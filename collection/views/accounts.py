"""Making an account, signing in, and changing one's details or password."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from collection.accounts import invitations, passwords
from collection.accounts.first_administrator import accepts_first_administrator, create_first_administrator
from collection.forms.accounts import (
    AccountForm,
    ChangePasswordForm,
    ForgottenPasswordForm,
    NewPasswordForm,
    OwnDetailsForm,
    SignInForm,
)
from collection.permissions import signed_in
from core.web.form_errors import errors_on

BACKEND = "django.contrib.auth.backends.ModelBackend"


@login_not_required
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


@login_not_required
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


def account(request: HttpRequest) -> HttpResponse:
    form = OwnDetailsForm(request.POST or None, instance=User.objects.get(pk=signed_in(request).pk))
    if form.is_valid():
        form.instance.save(update_fields=form.Meta.fields)
        messages.success(request, _("Your details are saved."))
        return redirect("collection:account")
    return render(request, "collection/accounts/account.html", {"form": form})


class SignIn(views.LoginView):
    template_name = "collection/accounts/sign_in.html"
    form_class = SignInForm


def locked_out(request: HttpRequest, *details: Any) -> HttpResponse:
    """Show the page with which django-axes answers after too many wrong passwords."""
    minutes = settings.AXES_COOLOFF_TIME.seconds // 60
    return render(request, "collection/accounts/locked_out.html", {"minutes": minutes}, status=429)


class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    template_name = "collection/accounts/change_password.html"
    form_class = ChangePasswordForm
    success_url = reverse_lazy("collection:account")
    success_message = _("Your password is changed, and you are signed out everywhere else.")


@login_not_required
def forgotten_password(request: HttpRequest) -> HttpResponse:
    form = ForgottenPasswordForm(request.POST or None)
    if asked := form.is_valid():
        passwords.mail_reset_link(form.cleaned_data["name"])
    context = {"form": form, "asked": asked, "mail_is_sent": settings.MAIL_IS_SENT}
    return render(request, "collection/accounts/forgotten_password.html", context)


class NewPassword(SuccessMessageMixin, views.PasswordResetConfirmView):
    template_name = "collection/accounts/new_password.html"
    form_class = NewPasswordForm
    post_reset_login = True
    post_reset_login_backend = BACKEND
    success_url = reverse_lazy("staff_home")
    success_message = _("Your new password is set.")

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def form_valid(self, form: Any) -> HttpResponse:
        passwords.unlock(form.user)
        return super().form_valid(form)
