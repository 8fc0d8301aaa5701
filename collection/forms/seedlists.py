from django import forms
from django.utils.translation import gettext_lazy as _


class SeedListForm(forms.Form):
    file = forms.FileField(label=_("List of sites"), help_text=_("A CSV file with a column headed URL."))
    approve = forms.BooleanField(label=_("Approve these sites at once"), required=False)
