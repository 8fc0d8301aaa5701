"""The form on the owner's page, where each site has an answer of its own."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from access.models import Answer, Permission
from access.policy.rules import today
from collection.models import Site
from core.languages.catalogues import offered
from core.languages.formats import date_format, own_name
from core.web.fields import DayField
from core.web.merging_form import MergingForm
from notification.responses.answers import MAX_COMMENT, OwnerAnswer, check_embargo

ALL = "all-"  # the prefix of the fields that answer for every site at once
CHOICES = [
    (Answer.GRANTED, _("Anyone: I allow public access")),
    (Answer.READING_ROOM, _("Only visitors to your reading room")),
    (Answer.REFUSED, _("Nobody: I refuse access")),
]
_NAMES = ("answer", "embargo_until", "lift_embargo")

Terms = tuple[str, date | None, bool]  # the values of those fields


class OwnerForm(MergingForm, forms.Form):
    """The owner's answers. Only changes are recorded, so an answer for one site never touches another's."""

    contact_email = forms.EmailField(
        label=_("A better e-mail address"),
        max_length=254,
        required=False,
        help_text=_("If you want us to use another one."),
    )
    contact_name = forms.CharField(label=_("Name of the person at that address"), max_length=200, required=False)
    comment = forms.CharField(
        label=_("Comment"),
        max_length=MAX_COMMENT,
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("Only our staff will read it."),
    )

    language = forms.ChoiceField(label=_("Language in which you would like our letters"), required=False)

    def __init__(self, sites: Sequence[Site], total: int, data: Any, language: str) -> None:
        """Add fields for `sites`, which are those on this page, out of `total`. Letters are in `language` so far."""
        super().__init__(data, initial={"language": language})
        self.fields["language"].choices = [(code, own_name(code)) for code in offered()]  # type: ignore[attr-defined]
        self._prefixes = {site.pk: f"site{site.pk}-" if total > 1 else "" for site in sites}
        for site in sites:
            prefix = self._prefixes[site.pk]
            permission = getattr(site, "permission", None) or Permission()
            self._add_fields(prefix, permission.owner_embargo_until)
            self.initial = {**self.initial, prefix + "answer": _own_answer(site, permission)}
        if total > 1:
            self._add_fields(ALL, None)
            self.fields[ALL + "answer"].choices = [("", _("Keep each site's answer")), *CHOICES]  # type: ignore[attr-defined]

    def fields_of(self, site: Site) -> list[forms.BoundField]:
        return self._bound(self._prefixes[site.pk])

    def fields_for_all(self) -> list[forms.BoundField]:
        return self._bound(ALL)

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        for prefix in (*self._prefixes.values(), ALL):
            self._check(prefix)
        if given["contact_name"] and not given["contact_email"]:
            self.add_error("contact_email", _("Give this person's e-mail address too."))
        has_answer = any(given.get(prefix + "answer") for prefix in (*self._prefixes.values(), ALL))
        if not (self.errors or has_answer or given["comment"] or given["contact_email"] or self.new_language()):
            self.add_error(next(iter(self._prefixes.values())) + "answer", _("Choose one of the three answers."))

    def new_language(self) -> str:
        chosen = self.cleaned_data["language"]
        return "" if chosen == self.initial["language"] else chosen

    def changed_site_ids(self) -> list[int]:
        """Return the sites that get an answer in their own fields."""
        changed = []
        for pk, prefix in self._prefixes.items():
            answer, until, lift = self._terms(prefix)
            if answer and (until or lift or answer != self.initial[prefix + "answer"]):
                changed.append(pk)
        return changed

    def answers(self, site_ids: Sequence[int]) -> list[OwnerAnswer]:
        """Return what the owner asks for. `site_ids` are all of their sites, on any page."""
        own = {pk: self._terms(self._prefixes[pk]) for pk in self.changed_site_ids()}
        by_terms = defaultdict(list)
        for pk in site_ids:
            by_terms[own.get(pk) or self._terms(ALL)].append(pk)
        return [OwnerAnswer(ids, *terms) for terms, ids in by_terms.items() if terms[0]]

    def _add_fields(self, prefix: str, embargo: date | None) -> None:
        self.fields[prefix + "answer"] = forms.ChoiceField(
            label=_("Who may read our copy?"), choices=CHOICES, widget=forms.RadioSelect, required=False
        )
        until = DayField(label=_("Keep it closed until"), required=False)
        until.help_text = _("Give a date if you allow access, but only later.")
        self.fields[prefix + "embargo_until"] = until
        if embargo and embargo > today():
            day = date_format(embargo, "j F Y")
            until.help_text = _("You asked for %s. Leave this empty to keep that date.") % day
            label = _("End my embargo now, instead of on %s") % day
            self.fields[prefix + "lift_embargo"] = forms.BooleanField(label=label, required=False)

    def _bound(self, prefix: str) -> list[forms.BoundField]:
        return [self[prefix + name] for name in _NAMES if prefix + name in self.fields]

    def _terms(self, prefix: str) -> Terms:
        answer, until, lift = (self.cleaned_data.get(prefix + name) for name in _NAMES)
        return answer or "", until, bool(lift)

    def _check(self, prefix: str) -> None:
        answer, until, lift = self._terms(prefix)
        if not answer and (until or lift):
            self.add_error(prefix + "answer", _("Choose one of the three answers."))
        elif answer != Answer.REFUSED:
            try:
                check_embargo(until, lift)
            except ValidationError as error:
                self.add_error(prefix + "embargo_until", error.messages[0])


def _own_answer(site: Site, permission: Permission) -> str:
    """Return the present answer, unless it is a blanket's: choosing the same must then make it the owner's own."""
    progress = getattr(site, "notice_progress", None)
    is_blankets = progress and progress.blanket_id and progress.blanket_source == permission.source
    return "" if is_blankets else permission.answer
