from typing import Any

import django_filters
from django import forms
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from collection.accounts.tokens import collections_to_offer
from collection.models import ApiToken, Collection

_ALL = "*"  # no short name can be this


class TokenForm(forms.Form):
    """`cleaned_data` holds the arguments of `create_token`."""

    name = forms.CharField(label=_("Name"), max_length=100, help_text=_("What will use it, such as a script's name."))
    collections = forms.MultipleChoiceField(
        label=_("Collections"),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Tick the collections in which it should work.")},
    )
    can_write = forms.TypedChoiceField(
        label=_("Rights"),
        choices=[
            ("no", _("Read only")),
            ("yes", _("Read and write: it can nominate, change and delete, where you can")),
        ],
        coerce=lambda answer: answer == "yes",
        initial="no",
        widget=forms.RadioSelect,
    )

    def __init__(self, user: User, data: Any = None) -> None:
        self._user = user
        self._offered = {each.slug: each for each in collections_to_offer(user).order_by("title", "pk")}
        super().__init__(data, initial={"collections": list(self._offered) if len(self._offered) == 1 else []})
        everything = _("All my collections, including future ones")
        if user.is_superuser:
            everything = _("All collections, including future ones, and administration")
        field: Any = self.fields["collections"]
        field.choices = [*((slug, str(each)) for slug, each in self._offered.items()), (_ALL, everything)]

    def clean_name(self) -> str:
        """Refuse a name in use, so that reloading the page that shows a secret makes no second token."""
        if self._user.api_tokens.filter(name=self.cleaned_data["name"]).exists():
            raise forms.ValidationError(
                _("You already have a token with this name. Revoke it, or choose another name.")
            )
        return self.cleaned_data["name"]

    def clean_collections(self) -> list[Collection] | None:
        ticked = set(self.cleaned_data["collections"])
        if _ALL in ticked and len(ticked) > 1:
            raise forms.ValidationError(_("Tick either particular collections or the last box, not both."))
        return None if _ALL in ticked else [self._offered[slug] for slug in ticked]


class TokenFilters(django_filters.FilterSet):
    q = django_filters.CharFilter(label=_("Owner or name"), method="search", max_length=254)
    collection = django_filters.ModelChoiceFilter(
        queryset=Collection.objects.all(),
        to_field_name="slug",
        method="working_in",
        label=_("Works in"),
        empty_label=_("Any collection"),
    )

    def search(self, tokens: QuerySet[ApiToken], name: str, text: str) -> QuerySet[ApiToken]:
        columns = ("name", "user__username", "user__first_name", "user__email")
        return tokens.filter(Q(*((f"{column}__icontains", text) for column in columns), _connector=Q.OR))

    def working_in(self, tokens: QuerySet[ApiToken], name: str, collection: Collection) -> QuerySet[ApiToken]:
        reaching = Q(is_limited=False) | Q(pk__in=ApiToken.objects.filter(collections=collection))
        return tokens.filter(reaching, Q(user__is_superuser=True) | Q(user__in=collection.roles.values("user")))
