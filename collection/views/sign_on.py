"""Signing in through the OpenID provider, and the administrators' page for how people sign in."""

from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import is_valid_path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from collection.accounts import gate, groups, identities, people, second_factor
from collection.accounts.gate import Attempt
from collection.accounts.sessions import Way
from collection.forms.accounts import SignInForm
from collection.forms.people import GroupRoleForm
from collection.models import GroupRole
from collection.permissions import require_administrator, signed_in
from collection.views.gate import notice_sign_out, through_gate, way_in, ways_in
from core.web.confirmation import Question, ask_first
from core.web.form_errors import errors_as_message, succeeds

MAX_DESTINATION_LENGTH = 8000
# Whoever holds one of these links needs no group, and that page takes them in.
_LINKS = ("collection:accept_invitation", "collection:first_administrator", "collection:new_password")


@way_in
def begin(request: HttpRequest) -> HttpResponse:
    """Send the visitor to the provider. A link leads here, since browsers let no form of ours lead to another host."""
    if not settings.OIDC:
        return redirect("collection:sign_in")
    from collection.accounts import provider

    return redirect(provider.begin(request, _destination(request)))


@way_in
def finish(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC:
        return redirect("collection:sign_in")
    from collection.accounts import provider

    claims, destination = provider.finish(request)
    if user := identities.account_for(claims):
        return through_gate(request, Attempt(user, Way.PROVIDER, destination, claims))
    gate.remember_newcomer(request, claims)
    page = is_valid_path(urlsplit(destination).path)
    if page and page.view_name in _LINKS:
        return redirect(destination)
    return redirect(reverse("collection:first_sign_on", query={"next": destination} if destination else None))


@way_in
@sensitive_post_parameters()
def first_time(request: HttpRequest) -> HttpResponse:
    """Let someone from the provider make an account, or join the one that they have."""
    claims = gate.newcomer(request)
    if not claims:
        return redirect("collection:sign_in")
    if request.POST.get("action") == "create":
        with errors_as_message(request), transaction.atomic():
            user = identities.create_account(claims)
            return through_gate(request, Attempt(user, Way.PROVIDER, _destination(request), claims))
    form = SignInForm(request, None if "action" in request.POST else request.POST or None)
    form.fields["username"].widget.attrs.pop("autofocus")
    if form.is_valid():
        return through_gate(request, Attempt(form.get_user(), Way.JOINING_BY_PASSWORD, _destination(request), claims))
    context = ways_in(request) | {
        "form": form,
        "may_create": identities.may_create_account(claims),
        "may_have_account": claims.is_email_verified and identities.may_have_account(claims),
        "too_many_groups": claims.has_too_many_groups and gate.too_many_groups(),
    }
    return render(request, "collection/accounts/first_sign_on.html", context)


def _destination(request: HttpRequest) -> str:
    address = request.GET.get("next", "")
    is_ours = address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)
    return address if is_ours and len(address) <= MAX_DESTINATION_LENGTH else ""


def sign_in_settings(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    action = request.POST.get("action")
    form = GroupRoleForm(request.POST if action == "add" else None)
    if succeeds(form, lambda: groups.add_group_role(**form.cleaned_data)):
        messages.success(request, _("The group's members get this role when they next sign in."))
    elif action in ("require", "waive"):
        _set_required(request, action == "require")
    elif action == "check":
        _check_provider(request)
    else:
        with_password = User.objects.filter(is_active=True).exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
        context = ways_in(request) | {
            "form": form,
            "issuer": settings.OIDC and settings.OIDC.issuer,
            "group_roles": GroupRole.objects.select_related("collection").order_by("group", "pk"),
            "is_required": second_factor.is_required(),
            "without_factor": with_password.filter(second_factor=None).count(),
        }
        return render(request, "collection/people/sign_in_settings.html", context)
    return redirect(request.path)


def _set_required(request: HttpRequest, required: bool) -> None:
    second_factor.set_required(required)
    notice_sign_out(request)
    if required:
        messages.success(request, _("Everyone who signs in with a password now needs a second factor."))
    else:
        messages.success(request, _("People can now choose whether to have a second factor."))


def _check_provider(request: HttpRequest) -> None:
    from collection.accounts import provider

    if problem := provider.check_provider():
        messages.error(request, problem)
    else:
        messages.success(request, _("The provider answers, and has found no fault with the client's ID or secret."))


@require_POST
def remove_group_role(request: HttpRequest, pk: int) -> HttpResponse:
    require_administrator(request.user)
    group_role = get_object_or_404(GroupRole, pk=pk)
    title = _("Stop giving a role to the group “%s”?") % group_role
    effect = _("Its members lose the role at once. If you add it again, each gets it back only at their next sign-in.")
    if page := ask_first(request, Question(title, effect, _("Remove it"), reverse("collection:sign_in_settings"))):
        return page
    groups.remove_group_role(group_role)
    messages.success(request, _("The group “%s” no longer gives this role.") % group_role)
    is_still = people.administrators().filter(pk=signed_in(request).pk).exists()
    return redirect("collection:sign_in_settings" if is_still else "staff_home")
