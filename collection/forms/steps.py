"""The editor of a site's steps. It needs no script: adding, moving and removing each show the page again."""

from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from collection.models import Site
from collection.profiles.crawl_settings import profile_of, usual_profile
from collection.sites import edits
from collection.timeline import Actor
from core.optimistic_locking import marks_of
from core.web.fields import MarksField
from crawler.settings import Step
from crawler.steps import MAX_LENGTH, MAX_STEPS, MAX_WAIT, BadStepError, make_step

ACTIONS = [
    ("press", _("Press")),
    ("repeat", _("Press again and again, until it is gone")),
    ("type", _("Type, or choose from a list")),
    ("enter", _("Type, and press Enter")),
    ("wait", _("Wait")),
]


class StepForm(forms.Form):
    action = forms.ChoiceField(label=_("What to do"), choices=ACTIONS)
    target = forms.CharField(
        label=_("Its words"),
        max_length=MAX_LENGTH,
        required=False,
        help_text=_("As you see them on the button or link, or beside the box: Show older posts"),
    )
    is_selector = forms.BooleanField(label=_("This is a CSS selector, as it has no words"), required=False)
    text = forms.CharField(
        label=_("Text to type"),
        max_length=MAX_LENGTH,
        required=False,
        help_text=_("Never a password: this text is stored with each capture."),
    )
    seconds = forms.CharField(
        label=_("Seconds"),
        required=False,
        widget=forms.NumberInput({"step": "any", "placeholder": f"1–{MAX_WAIT}"}),
    )
    pages = forms.CharField(
        label=_("On pages that begin with"),
        max_length=MAX_LENGTH,
        required=False,
        help_text=_("Such as /news/, or / for every page. Empty means the front page."),
    )

    step: Step | None = None  # once it is valid, unless it was left blank

    def clean(self) -> None:
        given = dict(self.cleaned_data)
        is_blank = given.get("action") == "press" and not any(given.get(name) for name in ("target", "text", "pages"))
        if self.errors or is_blank:
            return
        given["by"] = "selector" if given.pop("is_selector") else "words"
        try:
            self.step = make_step(given)
        except BadStepError as error:
            self.add_error(error.part, str(error))


class StepsForm(forms.Form):
    """Holds a `StepForm` for each step in `rows`. `change` is the button that was pressed, such as "up-2"."""

    seen = MarksField()

    def __init__(self, site: Site, data: Any = None) -> None:
        super().__init__(data, initial={"seen": marks_of({"profile": site.profile})})
        self.site = site
        self.change = data.get("change", "") if data else ""
        self.focus = -1
        if data and not self.change:
            self.rows = [StepForm(data, prefix=prefix) for prefix in _prefixes(data)]
            return
        values = self._changed(data) if data else [_shown(step) for step in profile_of(site).steps]
        self.rows = [StepForm(initial=each, prefix=f"step{index}") for index, each in enumerate(values or [{}])]
        if 0 <= self.focus < len(self.rows):
            self.rows[self.focus].fields["action"].widget.attrs["autofocus"] = True

    @property
    def is_full(self) -> bool:
        return len(self.rows) >= MAX_STEPS

    def is_valid(self) -> bool:
        return not self.change and super().is_valid() and all([row.is_valid() for row in self.rows])  # noqa: C419

    def save(self, actor: Actor) -> None:
        profile = replace(profile_of(self.site), steps=[row.step for row in self.rows if row.step])
        is_usual = profile == usual_profile(self.site.collection, self.site.producer.type)
        edits.edit(self.site, {"profile": None if is_usual else profile}, {}, actor, seen=self.cleaned_data["seen"])

    def _changed(self, data: Any) -> list[dict[str, Any]]:
        """Return the rows as they were typed, after adding, moving or removing one."""
        rows = [{bound.name: bound.data for bound in StepForm(data, prefix=prefix)} for prefix in _prefixes(data)]
        verb, _dash, number = self.change.partition("-")
        index = {str(each): each for each in range(len(rows))}.get(number)
        if verb == "add" and len(rows) < MAX_STEPS:
            self.focus = len(rows)
            rows.append({"pages": rows[-1]["pages"] if rows else ""})
        elif verb == "remove" and index is not None:
            del rows[index]
        elif verb in ("up", "down") and index is not None:
            self.focus = max(index - 1, 0) if verb == "up" else index + 1
            rows.insert(self.focus, rows.pop(index))
        return rows


def _prefixes(data: Any) -> list[str]:
    return [f"step{index}" for index in range(MAX_STEPS) if f"step{index}-action" in data]


def _shown(step: Step) -> dict[str, Any]:
    return {
        **step,
        "is_selector": step["by"] == "selector",
        "seconds": f"{step['seconds']:g}" if step["seconds"] else "",
    }
