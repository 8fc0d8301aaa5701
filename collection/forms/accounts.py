from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from collection.models import ApiToken


class AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["first_name", "email", "username"]
        labels = {"first_name": _("Your name"), "username": _("User name")}
        help_texts = {"username": _("You sign in with this.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].widget.attrs.pop("autofocus", None)
        self.fields["password1"].help_text = _("At least 10 characters, and not a common password.")
        self.fields["password2"].help_text = ""


class TokenForm(forms.ModelForm):
    class Meta:
        model = ApiToken
        fields = ["name"]
