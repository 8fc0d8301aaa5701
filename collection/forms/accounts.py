from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from collection.accounts.people import find_person, known_as
from core.web.merging_form import MergingForm

_PASSWORD_HELP = _("At least 10 characters, and not a common password.")
_NAME_OR_ADDRESS = _("User name or e-mail address")


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": _("That name and password do not match an active account.")
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].label = _NAME_OR_ADDRESS

    def clean_username(self) -> str:
        """Return the account's user name, so that all its spellings share one count of wrong passwords."""
        typed = self.cleaned_data["username"]
        user = find_person(typed)
        return user.username if user else typed.lower()


class DetailsForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["first_name", "email", "username"]
        labels = {"first_name": _("Name"), "email": _("E-mail address"), "username": _("User name")}
        help_texts = {
            "username": _("Letters and digits, without spaces. You can sign in with it or your e-mail address.")
        }

    def clean_email(self) -> str:
        return self._unused("email", _("Another account has this address."))

    def clean_username(self) -> str:
        return self._unused("username", _("Another account has this name."))

    def _unused(self, name: str, message: Any) -> str:
        value = self.cleaned_data[name]
        is_new = name in self.changed_data or not self.instance.pk
        if is_new and known_as(value).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(message)
        return value


class PersonForm(MergingForm, DetailsForm):
    pass


class OwnDetailsForm(PersonForm):
    current_password = forms.CharField(
        label=_("Your password"),
        help_text=_("Needed only to change your address, because password links go there."),
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.has_usable_password():
            del self.fields["current_password"]
            self.fields["email"].disabled = True
            self.fields["email"].help_text = _("An administrator can change it.")
            self.fields["username"].help_text = _("Letters and digits, without spaces.")

    def clean_current_password(self) -> None:
        if "email" in self.changed_data and not self.instance.check_password(self.cleaned_data["current_password"]):
            raise forms.ValidationError(_("Enter your current password to change your address."))


class AccountForm(DetailsForm, UserCreationForm):
    class Meta(DetailsForm.Meta):
        labels = DetailsForm.Meta.labels | {"first_name": _("Your name")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].widget.attrs.pop("autofocus", None)
        if "email" in (kwargs.get("initial") or {}):  # an invitation's
            self.fields["email"].disabled = self.fields["email"].required = True
        self.fields["password1"].help_text, self.fields["password2"].help_text = _PASSWORD_HELP, ""


class NewPasswordForm(SetPasswordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text, self.fields["new_password2"].help_text = _PASSWORD_HELP, ""


class ChangePasswordForm(NewPasswordForm, PasswordChangeForm):
    pass


class ForgottenPasswordForm(forms.Form):
    name = forms.CharField(label=_NAME_OR_ADDRESS, max_length=254)


class CodeForm(forms.Form):
    code = forms.CharField(
        label=_("Code"),
        help_text=_("The six digits that your authenticator app shows, or one of your recovery codes."),
        max_length=100,
        widget=forms.TextInput({"autocomplete": "one-time-code", "autocapitalize": "none", "autofocus": True}),
    )


class FirstCodeForm(forms.Form):
    code = forms.CharField(
        label=_("Code"),
        help_text=_("The six digits that the app then shows."),
        max_length=100,
        widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"}),
    )


class OwnFirstCodeForm(FirstCodeForm):
    password = forms.CharField(
        label=_("Your password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data)
        self.user = user

    def clean_password(self) -> None:
        if not self.user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError(_("That is not your password."))
