from datetime import datetime, time, timedelta
from functools import cache, partial
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.forms.utils import flatatt
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from acquisition.captures.deletion import MAX_REASON_LENGTH
from acquisition.models import Capture
from collection.forms.values import OwnFieldsMixin
from collection.schema.values import stored_values
from collection.sites import edits
from collection.timeline import Actor
from core.optimistic_locking import marks_of
from core.web.fields import DayField, MarksField
from core.web.merging_form import MergingForm
from core.web.pieces import moment
from qa.checks.comparison import Change, FileType
from qa.models import Code, Policy, Review
from qa.review.verdicts import Plan, carry_out, plan_review

CHECKLIST = ("settings_verified", "stylesheet_verified", "content_verified")
DEFAULT_PERIOD = timedelta(days=29)


class PolicyForm(MergingForm, forms.ModelForm):
    class Meta:
        model = Policy
        fields = Policy.SETTINGS

    def thresholds(self) -> list[forms.BoundField]:
        return [self[name] for name in Policy.THRESHOLDS]


class ReviewForm(OwnFieldsMixin, forms.ModelForm):
    verdict = forms.ChoiceField(
        label=_("Verdict"),
        choices=Review.Verdict.choices,
        widget=forms.RadioSelect,
        error_messages={"required": _("Choose a verdict.")},
    )
    accept_codes = forms.MultipleChoiceField(choices=Code.choices, required=False)
    whole_item = forms.BooleanField(required=False, initial=True)
    withhold_others = forms.BooleanField(required=False)
    release = forms.BooleanField(required=False)
    shown_at = forms.CharField(widget=forms.HiddenInput, required=False)
    seen = MarksField()

    class Meta:
        model = Review
        fields = ["verdict", *CHECKLIST, "issues", "actions"]
        widgets = {"issues": forms.Textarea({"rows": 2}), "actions": forms.Textarea({"rows": 2})}

    def __init__(self, capture: Capture, data: Any = None, **options: Any) -> None:
        super().__init__(data, instance=Review(capture=capture), **options)
        self.site = capture.site
        values = stored_values(capture.site)
        self.add_own_fields(self.site.producer.type, values)
        self.initial["shown_at"] = timezone.now().isoformat()
        self.initial["seen"] = marks_of({edits.key_of(field): chosen for field, chosen in values.items()})
        for number, name in enumerate(CHECKLIST, 1):
            self.fields[name].widget.attrs["data-key"] = number

    def checklist(self) -> list[forms.BoundField]:
        return [self[name] for name in CHECKLIST]

    def clean_shown_at(self) -> datetime | None:
        return forms.DateTimeField(required=False).clean(self.cleaned_data["shown_at"])

    def plan(self, actor: Actor) -> Plan:
        options = {name: self.cleaned_data[name] for name in ("whole_item", "withhold_others", "release", "shown_at")}
        return plan_review(self.instance, actor, **options)

    def record(self, plan: Plan, actor: Actor, pages_seen: int) -> None:
        given = self.cleaned_data
        self.instance.pages_seen = pages_seen
        carry_out(plan, actor, given["accept_codes"])
        if values := self.own_values():
            edits.edit(self.site, {}, values, actor, seen=given["seen"])


class PeriodForm(forms.Form):
    since = DayField(label=_("From"), required=False)
    until = DayField(label=_("Until"), required=False)

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        until = given.get("until") or timezone.localdate()
        if not 1990 < until.year < 3000 or not 1990 < (given.get("since") or until).year < 3000:
            raise forms.ValidationError(_("Choose dates between 1991 and 2999."))
        since = given.get("since") or until - DEFAULT_PERIOD
        if since > until:
            raise forms.ValidationError(_("The period ends before it starts."))
        start, end = (datetime.combine(day, time(), timezone.get_current_timezone()) for day in (since, until))
        return {"since": since, "until": until, "period": (start, end + timedelta(days=1))}


class _LongSelect(forms.Select):
    """For thousands of options, as an hourly site has captures. Django's own renders a template for each."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = ((key, " selected" if str(key) == str(value) else "", label) for key, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', rows)
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs or {}), options)


def _capture_choices(captures: QuerySet[Capture]) -> list[tuple[int, str]]:
    rows = captures.values_list("pk", Coalesce("captured_at", "started_at", "requested_at"), "url_count")
    return [(pk, _capture_label(pk, at, count)) for pk, at, count in rows]


def _capture_label(pk: int, at: datetime, count: int) -> str:
    label = ngettext("%(date)s · %(count)s URL · no. %(id)d", "%(date)s · %(count)s URLs · no. %(id)d", count)
    return label % {"date": moment(at), "count": f"{count:,}", "id": pk}


class ComparisonForm(forms.Form):
    old: Any = forms.ModelChoiceField(None, label=_("Earlier capture"), empty_label=None, widget=_LongSelect)
    new: Any = forms.ModelChoiceField(None, label=_("Later capture"), empty_label=None, widget=_LongSelect)
    type = forms.ChoiceField(label=_("File type"), choices=[("", _("Any")), *FileType.choices], required=False)
    q = forms.CharField(label=_("Address contains"), max_length=2000, required=False)
    change = forms.ChoiceField(choices=Change.choices, required=False, widget=forms.HiddenInput)
    sort = forms.ChoiceField(
        label=_("Order"), choices=[("size", _("Largest first")), ("url", _("By address"))], required=False
    )

    def __init__(self, captures: QuerySet[Capture], data: Any) -> None:
        super().__init__(data)
        choices = cache(partial(_capture_choices, captures))  # made when shown, in the page's time zone
        for name in ("old", "new"):
            self.fields[name].queryset = captures.defer("crawl_settings", "message")  # type: ignore[attr-defined]
            self.fields[name].widget.choices = choices


class DeletionForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"), max_length=MAX_REASON_LENGTH, help_text=_("The reason is shown on the site's timeline.")
    )
    despite_gap = forms.BooleanField(
        label=_("Delete even though it leaves a gap"),
        error_messages={"required": _("Tick this box to delete the capture.")},
    )

    shown = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: Any, captures: list[Capture], *, leaves_gap: bool) -> None:
        super().__init__(data, initial={"shown": ",".join(str(capture.pk) for capture in captures)})
        if not leaves_gap:
            del self.fields["despite_gap"]

    def clean(self) -> None:
        """Refuse to delete other captures than those that the page listed."""
        if self.cleaned_data.get("shown", "") not in ("", self.initial["shown"]):
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["shown"] = self.initial["shown"]
            raise forms.ValidationError(_("The list has changed since you saw it, so nothing was deleted."))
