from typing import Any

import django_filters
from django import forms
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, GroupRole, Role
from collection.models.sign_on import MAX_NAME_LENGTH
from core.web.merging_form import MergingForm


def _roles_input(*, required: bool) -> forms.MultipleChoiceField:
    def described() -> list[tuple[str, str]]:
        pattern = '{} <span class="quiet">{}</span>'
        return [(name.value, format_html(pattern, name.label, Role.DUTIES[name])) for name in Role.Name]

    return forms.MultipleChoiceField(
        label=_("Roles"),
        choices=described,
        required=required,
        widget=forms.CheckboxSelectMultiple({"class": "one-column"}),
        error_messages={"required": _("Choose at least one role.")},
    )


class RolesForm(MergingForm, forms.Form):
    roles = _roles_input(required=False)


class _PersonChoice(forms.ModelChoiceField):
    def label_from_instance(self, user: Any) -> str:
        return f"{user.get_full_name()} ({user.username})" if user.get_full_name() else user.username


class NewMemberForm(forms.Form):
    person = _PersonChoice(User.objects.none(), label=_("Person"), empty_label=_("Choose…"))
    roles = _roles_input(required=True)

    def __init__(self, collection: Collection, data: Any) -> None:
        super().__init__(data)
        self.others = User.objects.filter(is_active=True).exclude(roles__collection=collection)
        self.fields["person"].queryset = self.others.order_by("first_name", "username")  # type: ignore[attr-defined]


class InvitationForm(forms.Form):
    email = forms.EmailField(label=_("E-mail address"), max_length=254)
    collection = forms.ModelChoiceField(
        Collection.objects.all(), label=_("Collection"), required=False, to_field_name="slug", empty_label=_("None")
    )
    roles = _roles_input(required=False)
    is_administrator = forms.BooleanField(
        label=_("Administrator"),
        required=False,
        help_text=_("Can do everything in every collection, create collections and manage people."),
    )


class GroupRoleForm(forms.Form):
    group = forms.CharField(
        label=_("Group"),
        max_length=MAX_NAME_LENGTH,
        help_text=_(
            "As the provider sends it: an Object ID in Entra ID, or a name in Keycloak. "
            "@example.edu stands for everyone with a verified address in that domain."
        ),
    )
    role = forms.ChoiceField(label=_("Role"), choices=GroupRole.CHOICES)
    collection = forms.ModelChoiceField(
        Collection.objects.all(),
        label=_("Collection"),
        required=False,
        to_field_name="slug",
        empty_label=_("None"),
        help_text=_("Every role needs one, except Administrator."),
    )


class PeopleFilters(django_filters.FilterSet):
    q = django_filters.CharFilter(label=_("Name or address"), method="search", max_length=254)
    collection = django_filters.ModelChoiceFilter(
        "roles__collection",
        queryset=Collection.objects.all(),
        to_field_name="slug",
        label=_("Collection"),
        empty_label=_("Any"),
        distinct=True,
    )
    state = django_filters.TypedChoiceFilter(
        "is_active",
        label=_("State"),
        choices=[("", _("Any")), ("active", _("Active")), ("deactivated", _("Deactivated"))],
        coerce=lambda state: state == "active",
    )

    def search(self, people: QuerySet[User], name: str, text: str) -> QuerySet[User]:
        return people.filter(Q(username__icontains=text) | Q(first_name__icontains=text) | Q(email__icontains=text))
