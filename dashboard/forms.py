from collections.abc import Iterable
from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from collection.models import Collection
from core.web.fields import DayField
from core.web.merging_form import MergingForm
from dashboard.models import ReportMail
from dashboard.reports.mail import addresses_in
from dashboard.reports.periods import PRESETS, Period, day_of, preset, today

DEFAULT_PERIOD = "last-30-days"
EARLIEST = date(1990, 1, 1)


class PeriodForm(forms.Form):
    """A report's period, for the page, the API and the command. A missing date is the beginning, or today."""

    period = forms.ChoiceField(choices=list(PRESETS.items()), required=False)
    since = DayField(label=_("From"), required=False)
    until = DayField(label=_("Until"), required=False)

    def clean(self) -> dict[str, Any]:
        name, since, until = (self.cleaned_data.get(each) for each in ("period", "since", "until"))
        if name and (since or until):
            self.add_error("period", _("Give a named period or dates, not both."))
        if since and since > today():
            self.add_error("since", _("This date is in the future."))
        elif since and until and until < since:
            self.add_error("until", _("The last day is before the first."))
        elif (since or until or EARLIEST) < EARLIEST:
            self.add_error("since" if since else "until", _("Enter a date in %d or later.") % EARLIEST.year)
        return self.cleaned_data

    @property
    def preset(self) -> str:
        given = self.cleaned_data
        return given["period"] or ("" if given["since"] or given["until"] else DEFAULT_PERIOD)

    def period_for(self, collections: Iterable[Collection]) -> Period:
        beginning = min((day_of(each.created_at) for each in collections), default=today())
        if self.preset:
            return preset(self.preset, beginning)
        until = min(self.cleaned_data["until"] or date.max, today())
        return Period(self.cleaned_data["since"] or min(beginning, until), until)


class MailForm(MergingForm, forms.Form):
    frequency = forms.ChoiceField(
        label=_("How often"),
        choices=ReportMail.Frequency.choices,
        initial=ReportMail.Frequency.MONTHLY,
        help_text=_(
            "The report is sent on the night after each period ends. Weeks begin on Monday, and quarters in January."
        ),
    )
    recipients = forms.CharField(
        label=_("Recipients"),
        max_length=10_000,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("E-mail addresses, one on each line. They need no account."),
    )

    def clean_recipients(self) -> list[str]:
        return addresses_in(self.cleaned_data["recipients"])
