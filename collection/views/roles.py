"""Who does what in one collection."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from collection.accounts.people import add_roles, set_roles
from collection.forms.people import NewMemberForm, RolesForm
from collection.permissions import Ability, abilities, collection_for
from core.web.pieces import person


@login_required
def members(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = NewMemberForm(collection, request.POST or None)
    if form.is_valid():
        add_roles(form.cleaned_data["person"], collection, form.cleaned_data["roles"])
        messages.success(request, _("%(name)s is added.") % {"name": person(form.cleaned_data["person"])})
        return redirect(request.path)
    people = User.objects.filter(pk__in=collection.roles.values("user")).order_by("first_name", "username")
    with_roles = people.prefetch_related(Prefetch("roles", collection.roles.order_by("name"), "roles_here"))
    context = {"collection": collection, "form": form, "members": with_roles}
    return render(request, "collection/people/members.html", context)


@login_required
def member_roles(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    member = get_object_or_404(User, pk=pk)
    held = list(member.roles.filter(collection=collection).values_list("name", flat=True))
    form = RolesForm(request.POST if request.method == "POST" else None, initial={"roles": held})
    if form.is_valid():
        set_roles(member, collection, form.cleaned_data["roles"])
        messages.success(request, _("The roles of %(name)s are saved.") % {"name": person(member)})
        still_manages = Ability.MANAGE in abilities(request.user, collection)
        return redirect("collection:members", slug) if still_manages else redirect("staff_home")
    return render(request, "collection/people/roles.html", {"collection": collection, "member": member, "form": form})
