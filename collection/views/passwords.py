"""Signing in, and changing or resetting a password."""

from typing import Any

from django.conf import settings
from django.contrib.auth import views
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _

from collection.accounts import passwords
from collection.forms.accounts import ChangePasswordForm, ForgottenPasswordForm, NewPasswordForm, SignInForm
from collection.views.accounts import BACKEND


class SignIn(views.LoginView):
    template_name, form_class = "collection/accounts/sign_in.html", SignInForm


def locked_out(request: HttpRequest, *details: Any) -> HttpResponse:
    """django-axes answers with this after too many wrong passwords."""
    minutes = settings.AXES_COOLOFF_TIME.seconds // 60
    return render(request, "collection/accounts/locked_out.html", {"minutes": minutes}, status=429)


class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    template_name, form_class = "collection/accounts/change_password.html", ChangePasswordForm
    success_url = reverse_lazy("collection:account")
    success_message = _("Your password is changed, and you are signed out everywhere else.")


def forgotten_password(request: HttpRequest) -> HttpResponse:
    form = ForgottenPasswordForm(request.POST or None)
    if asked := form.is_valid():
        passwords.mail_reset_link(form.cleaned_data["name"])
    context = {"form": form, "asked": asked, "mail_is_sent": settings.MAIL_IS_SENT}
    return render(request, "collection/accounts/forgotten_password.html", context)


class NewPassword(SuccessMessageMixin, views.PasswordResetConfirmView):
    template_name, form_class = "collection/accounts/new_password.html", NewPasswordForm
    post_reset_login, post_reset_login_backend = True, BACKEND
    success_url = reverse_lazy("staff_home")
    success_message = _("Your new password is set.")

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def form_valid(self, form: Any) -> HttpResponse:
        passwords.unlock(form.user)
        return super().form_valid(form)
