"""People and invitations, for administrators, and who has which role in a collection."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from collection.accounts import identities, invitations, passwords, people, second_factor
from collection.forms.accounts import PersonForm
from collection.forms.people import InvitationForm, NewMemberForm, PeopleFilters, RolesForm
from collection.models import Collection, Invitation, Role
from collection.permissions import Ability, abilities, collection_for, require_administrator, signed_in
from collection.views.gate import notice_sign_out, ways_in
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.listing import Badge, Column, Listing
from core.web.pieces import person


def _roles(user: User) -> str:
    held = [f"{role.collection}: {role}" for role in user.roles.all()]
    return "; ".join([str(_("Administrator")), *held] if user.is_superuser else held)


def _state(user: User) -> Badge:
    return Badge(str(_("Active")), "good") if user.is_active else Badge(str(_("Deactivated")))


def _ways_in(user: User) -> str:
    ways = [_("Sign-on")] if hasattr(user, "identity") else []
    if user.has_usable_password():
        ways.append(_("Password and code") if hasattr(user, "second_factor") else _("Password"))
    return "; ".join(map(str, ways))


COLUMNS = [
    Column("name", _("Name"), person, "first_name", lambda user: reverse("collection:person", args=[user.pk])),
    Column("username", _("User name"), lambda user: user.username, "username"),
    Column("email", _("E-mail address"), lambda user: user.email, "email"),
    Column("roles", _("Roles"), _roles),
    Column("ways", _("Signs in with"), _ways_in),
    Column("seen", _("Last signed in"), lambda user: user.last_login, "last_login", style="date"),
    Column("state", _("State"), _state, "is_active"),
]
_CHANGES: dict[str, tuple[Callable[[User], None], Any]] = {
    "deactivate": (partial(people.set_active, active=False), _("%(name)s can no longer sign in.")),
    "reactivate": (partial(people.set_active, active=True), _("%(name)s can sign in again.")),
    "promote": (partial(people.set_administrator, administrator=True), _("%(name)s is now an administrator.")),
    "demote": (partial(people.set_administrator, administrator=False), _("%(name)s is no longer an administrator.")),
    "reset": (second_factor.remove, _("%(name)s no longer has a second factor.")),
    "disconnect": (identities.disconnect, _("%(name)s is no longer connected to the sign-on.")),
}
_LASTING = {  # the changes that ask first, each with its question, its effect and its button
    "deactivate": (
        _("Deactivate these people?"),
        _("They are signed out. Their API tokens and the invitations that they sent stop working for good."),
        _("Deactivate"),
    ),
    "demote": (
        _("Remove these people as administrators?"),
        _("The invitations that they sent are withdrawn. Only another administrator can give the rights back."),
        _("Remove as administrator"),
    ),
    "reset": (
        _("Remove these people's second factor?"),
        _("Their app's codes and their recovery codes stop working for good."),
        _("Remove the second factor"),
    ),
    "disconnect": (
        _("Disconnect these people from the sign-on?"),
        _("They cannot sign in through it until they connect their accounts again themselves."),
        _("Disconnect"),
    ),
}


def people_list(request: HttpRequest) -> HttpResponseBase:
    require_administrator(request.user)
    everyone = User.objects.select_related("identity", "second_factor").prefetch_related("roles__collection")
    listing = Listing(request, PeopleFilters(request.GET, everyone), COLUMNS, "name")
    if request.method == "POST":
        return _change(request, list(listing.selected())) or redirect(request.get_full_path())
    context = {"invitations": Invitation.objects.select_related("collection", "invited_by")}
    return listing.respond("collection/people/list.html", context, "people")


@never_cache
def person_page(request: HttpRequest, pk: int) -> HttpResponse:
    require_administrator(request.user)
    member = get_object_or_404(User, pk=pk)
    action = request.POST.get("action")
    link = ""
    form = PersonForm(None if action else request.POST or None, instance=User.objects.get(pk=pk))
    if action == "link":
        with errors_as_message(request):
            link = passwords.reset_link(member)
    elif action:
        is_own = member == request.user
        return _change(request, [member]) or redirect("staff_home" if is_own else request.path)
    elif form.is_valid():
        people.save_details(form.instance)
        messages.success(request, _("The details are saved."))
        return redirect(request.path)
    held = list(member.roles.all())
    roles = [(each, [role for role in held if role.collection_id == each.pk]) for each in Collection.objects.all()]
    context = {"member": member, "state": _state(member), "form": form, "link": link, "roles": roles}
    context["is_last_administrator"] = list(people.administrators()[:2]) == [member]
    context["has_only_sign_on"] = passwords.has_only_sign_on(member)
    return render(request, "collection/people/person.html", ways_in(request) | context)


def _change(request: HttpRequest, chosen: list[User]) -> HttpResponse | None:
    """Make the change that the button names, or return the page that asks first."""
    if not chosen or request.POST.get("action") not in _CHANGES:
        messages.error(request, _("Tick at least one person."))
        return None
    if words := _LASTING.get(request.POST["action"]):
        named = Group(_("People"), [f"{person(user)} ({user.username})" for user in chosen])
        if page := ask_first(request, Question(*words, request.get_full_path(), [named])):
            return page
    change, done = _CHANGES[request.POST["action"]]
    for user in sorted(chosen, key=lambda user: user == request.user):  # if one administrator must stay, it is this one
        with errors_as_message(request):
            change(user)
            notice_sign_out(request)
            messages.success(request, done % {"name": person(user)})
    return None


@never_cache
def invite(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    form = InvitationForm(request.POST or None, initial={"collection": request.GET.get("collection")})
    if form.is_valid():
        with errors_on(form):
            return _show_link(request, invitations.invite(actor=signed_in(request), **form.cleaned_data))
    return render(request, "collection/people/invite.html", {"form": form, "mail_is_sent": settings.MAIL_IS_SENT})


@never_cache
@require_POST
def renew_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    require_administrator(request.user)
    invitation = get_object_or_404(Invitation, pk=pk)
    title = _("Invite %s again?") % invitation
    effect = _("The earlier link stops working. The new one is mailed, if mail is set up.")
    question = Question(title, effect, _("Make a new link"), reverse("collection:people"))
    return ask_first(request, question) or _show_link(request, invitations.renew(invitation, signed_in(request)))


@require_POST
def withdraw_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    require_administrator(request.user)
    invitation = get_object_or_404(Invitation, pk=pk)
    title = _("Withdraw the invitation to %s?") % invitation
    question = Question(title, _("Its link stops working for good."), _("Withdraw it"), reverse("collection:people"))
    if page := ask_first(request, question):
        return page
    invitations.withdraw(invitation)
    messages.success(request, _("The invitation to %(email)s is withdrawn.") % {"email": invitation})
    return redirect("collection:people")


def _show_link(request: HttpRequest, invited: invitations.Invited) -> HttpResponse:
    context = invited._asdict() | {"mail_is_sent": settings.MAIL_IS_SENT}
    context["offer"] = invitations.whole_offer(invited.invitation)
    return render(request, "collection/people/invited.html", context)


def members(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = NewMemberForm(collection, request.POST or None)
    if form.is_valid():
        people.add_roles(form.cleaned_data["person"], collection, form.cleaned_data["roles"])
        messages.success(request, _("%(name)s is added.") % {"name": person(form.cleaned_data["person"])})
        return redirect(request.path)
    holders = User.objects.filter(pk__in=collection.roles.values("user")).order_by("first_name", "username")
    with_roles = holders.prefetch_related(Prefetch("roles", collection.roles.order_by("name"), "roles_here"))
    context = {"collection": collection, "form": form, "members": with_roles}
    return render(request, "collection/people/members.html", context)


def member_roles(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    member = get_object_or_404(User, pk=pk)
    held = list(member.roles.filter(collection=collection).values_list("name", flat=True))
    form = RolesForm(request.POST if request.method == "POST" else None, initial={"roles": held})
    if form.is_valid():
        question = _before_leaving(request, member, collection, form.cleaned_data["roles"])
        if held and question and (page := ask_first(request, question, collection=collection)):
            return page
        people.set_roles(member, collection, form.cleaned_data["roles"])
        messages.success(request, _("The roles of %(name)s are saved.") % {"name": person(member)})
        still_manages = Ability.MANAGE in abilities(request.user, collection)
        return redirect("collection:members", slug) if still_manages else redirect("staff_home")
    from_groups = member.roles.filter(collection=collection, from_group=True)
    context = {"collection": collection, "member": member, "form": form, "from_groups": from_groups}
    return render(request, "collection/people/roles.html", context)


def _before_leaving(request: HttpRequest, member: User, collection: Collection, roles: list[str]) -> Question | None:
    """Return the question for new roles that remove a person, or with which a curator could not come back."""
    if member == request.user and not member.is_superuser and Role.Name.CURATOR not in roles:
        effect = _("Only another curator or an administrator can give you the role back.")
        return Question(_("Give up your role as curator?"), effect, _("Give it up"), request.path)
    if not roles:
        title = _("Remove %(name)s from %(collection)s?") % {"name": person(member), "collection": collection}
        effect = _("They lose every role here at once. Their name stays on all that they did.")
        return Question(title, effect, _("Remove them"), request.path)
    return None
