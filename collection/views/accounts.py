"""Making an account, signing in, and changing one's details or password."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _

from collection.accounts import gate, identities, invitations, passwords, people, sign_in_links
from collection.accounts.claims import Claims
from collection.accounts.first_administrator import accepts_first_administrator, create_first_administrator
from collection.accounts.gate import Attempt
from collection.accounts.sessions import Way
from collection.audit.origins import as_person
from collection.forms.accounts import (
    AccountForm,
    ChangePasswordForm,
    ForgottenPasswordForm,
    NewPasswordForm,
    OwnDetailsForm,
    SignInForm,
)
from collection.permissions import signed_in
from collection.views.gate import through_gate, way_in, ways_in
from core.web.form_errors import errors_as_message, errors_on


def _chosen_sign_on(request: HttpRequest) -> Claims | None:
    """Return who the visitor is at the provider, if they have pressed the button that uses that."""
    return gate.newcomer(request) if request.POST.get("action") == "sign-on" else None


def _password_data(request: HttpRequest) -> Any:
    """Return what was posted with a password form, if anything, and refuse it where there are no passwords."""
    if not request.POST or "action" in request.POST:
        return None
    gate.require_passwords()
    return request.POST


@way_in
def first_administrator(request: HttpRequest, token: str) -> HttpResponse:
    template = "collection/accounts/first_administrator.html"
    if not accepts_first_administrator(token):
        return render(request, template, status=404)
    if claims := _chosen_sign_on(request):
        with errors_as_message(request), transaction.atomic():
            user = identities.new_user(claims)
            create_first_administrator(user)
            return through_gate(request, Attempt(user, Way.PROVIDER, claims=claims))
    form = AccountForm(_password_data(request))
    if form.is_valid():
        user = form.save(commit=False)
        create_first_administrator(user)
        return through_gate(request, Attempt(user, Way.FIRST_ADMINISTRATOR))
    return render(request, template, ways_in(request) | {"form": form})


@way_in
def accept_invitation(request: HttpRequest, secret: str) -> HttpResponse:
    template = "collection/accounts/invitation.html"
    invitation = invitations.find_invitation(secret)
    if not invitation:
        return render(request, template, status=404)
    # Their groups may have given them an account since they were invited.
    is_signed_on = isinstance(request.user, User) and identities.identity_of(request.user) is not None
    if is_signed_on and request.POST.get("action") == "add":
        with errors_as_message(request):
            invitations.accept(invitation, signed_in(request))
        return redirect("staff_home")
    if claims := _chosen_sign_on(request):
        with errors_as_message(request), transaction.atomic():
            user = identities.new_user(claims, invitation.email)
            invitations.accept(invitation, user)
            return through_gate(request, Attempt(user, Way.PROVIDER, claims=claims))
    form = AccountForm(_password_data(request), initial={"email": invitation.email})
    if form.is_valid():
        with errors_on(form):
            user = form.save(commit=False)
            invitations.accept(invitation, user)
            return through_gate(request, Attempt(user, Way.INVITATION))
    context = {"form": form, "invitation": invitation, "offer": invitations.whole_offer(invitation)}
    return render(request, template, ways_in(request) | context | {"is_signed_on": is_signed_on})


@way_in
def sign_in_link(request: HttpRequest, token: str) -> HttpResponse:
    """Take a link from the command line. It needs a press, since programs that show a link may also open it."""
    holder = sign_in_links.holder_of(token)
    if holder and request.method == "POST":
        return through_gate(request, Attempt(holder, Way.COMMAND_LINE))
    return render(request, "collection/accounts/sign_in_link.html", {"holder": holder}, status=200 if holder else 404)


def account(request: HttpRequest) -> HttpResponse:
    form = OwnDetailsForm(request.POST or None, instance=User.objects.get(pk=signed_in(request).pk))
    if form.is_valid():
        people.save_details(form.instance)
        messages.success(request, _("Your details are saved."))
        return redirect("collection:account")
    return render(request, "collection/accounts/account.html", {"form": form})


class SignIn(views.LoginView):
    template_name = "collection/accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | ways_in(self.request)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        gate.require_passwords()  # before the password is tried, so that nobody learns whether it is right
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        return through_gate(self.request, Attempt(form.get_user(), Way.PASSWORD, self.get_redirect_url()))


sign_in = way_in(SignIn.as_view())


def locked_out(request: HttpRequest, *details: Any) -> HttpResponse:
    """Show the page with which django-axes answers after too many wrong passwords."""
    minutes = settings.AXES_COOLOFF_TIME.seconds // 60
    return render(request, "collection/accounts/locked_out.html", {"minutes": minutes}, status=429)


class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    template_name = "collection/accounts/change_password.html"
    form_class = ChangePasswordForm
    success_url = reverse_lazy("collection:account")
    success_message = _("Your password is changed, and you are signed out everywhere else.")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if passwords.has_only_sign_on(signed_in(request)):
            return render(request, self.template_name)
        return super().dispatch(request, *args, **kwargs)


@login_not_required
def forgotten_password(request: HttpRequest) -> HttpResponse:
    form = ForgottenPasswordForm(request.POST or None)
    if asked := form.is_valid():
        passwords.mail_reset_link(form.cleaned_data["name"])
    context = {"form": form, "asked": asked, "mail_is_sent": settings.MAIL_IS_SENT}
    return render(request, "collection/accounts/forgotten_password.html", ways_in(request) | context)


class NewPassword(views.PasswordResetConfirmView):
    """The page of a password link. It can also connect the account to the provider, in place of a password."""

    template_name = "collection/accounts/new_password.html"
    form_class = NewPasswordForm
    success_url = reverse_lazy("staff_home")
    user: User

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active and not passwords.has_only_sign_on(user) else None

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs) | ways_in(self.request)
        if self.validlink and identities.identity_of(self.user):
            context["provider"] = None
        return context

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if claims := _chosen_sign_on(request):
            passwords.unlock(self.user)
            return through_gate(request, Attempt(self.user, Way.JOINING_BY_LINK, claims=claims))
        if not _password_data(request):
            return redirect(request.path)
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        with as_person(form.user):
            super().form_valid(form)
        passwords.unlock(form.user)
        response = through_gate(self.request, Attempt(form.user, Way.PASSWORD_LINK))
        messages.success(self.request, _("Your new password is set."))
        return response


new_password = way_in(NewPassword.as_view())
