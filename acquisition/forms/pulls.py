from django import forms
from django.utils.translation import gettext_lazy as _

from acquisition.pulls.orders import ARCHIVE_IT, MAX_LENGTH, checked_login
from acquisition.pulls.server import Login


def _secret() -> forms.PasswordInput:
    return forms.PasswordInput({"autocomplete": "new-password"})  # or a browser would offer the one for Gleanery


class LoginForm(forms.Form):
    username = forms.CharField(
        label=_("User name on that server"),
        max_length=MAX_LENGTH,
        required=False,
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    password = forms.CharField(
        label=_("Password on that server"),
        help_text=_("It is stored encrypted, and forgotten when the pull ends."),
        max_length=MAX_LENGTH,
        required=False,
        strip=False,
        widget=_secret(),
    )
    token = forms.CharField(
        label=_("Token"),
        help_text=_("In place of a user name and password."),
        max_length=MAX_LENGTH,
        required=False,
        widget=_secret(),
    )

    def login(self) -> Login:
        given = self.cleaned_data
        return checked_login(given["username"], given["password"], given["token"])


class PullForm(LoginForm):
    field_order = ["url", "remote_collection"]

    url = forms.CharField(
        label=_("Server"),
        help_text=_("Archive-It's is filled in. For another Gleanery, give the address of its home page."),
        initial=ARCHIVE_IT,
        max_length=MAX_LENGTH,
    )
    remote_collection = forms.CharField(
        label=_("Collection on that server"),
        help_text=_("Its number, as in archive-it.org/collections/1234. For another Gleanery, its short name."),
        max_length=100,
        required=False,
    )
