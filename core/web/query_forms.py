"""Forms that read a query string."""

from django import forms
from django.utils.text import Truncator
from django.utils.translation import gettext as _


class QueryForm(forms.Form):
    """Refuses two values for one field, of which Django would silently take the last."""

    def full_clean(self) -> None:
        super().full_clean()
        for name in self.fields if hasattr(self.data, "getlist") else ():
            given = self.data.getlist(name)  # type: ignore[attr-defined]
            values = list(dict.fromkeys(value.strip() for value in given))
            if len(values) > 1:
                first, second = (Truncator(value).chars(60) for value in values[:2])
                message = _("The address gives “%(name)s” more than once: “%(first)s” and “%(second)s”. Give only one.")
                self.add_error(name, message % {"name": name, "first": first, "second": second})
