"""The form for a profile, to stand inside any other form. templates/collection/profile_fields.html shows it."""

import json
from dataclasses import replace
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from collection.profiles import SHORTCUTS, Profile, shortcut_of
from collection.profiles.descriptions import describe, in_brief
from collection.profiles.validation import LIMITS, MAX_REASON_LENGTH, validated
from core.web.form_errors import errors_on
from crawler.browser.chromium import absence
from crawler.rules import BadRuleError, make_rule
from crawler.settings import Rule, Settings

MEGABYTE = 1024 * 1024  # as the pages count sizes
USUAL, CUSTOM = "", "custom"

SCOPES = [
    ("file", _("One file")),
    ("page", _("A page, with its images, styles and scripts")),
    ("directory", _("A directory")),
    ("host", _("A host, such as www.example.org")),
    ("domain", _("A domain, with subdomains such as news.example.org")),
]
ROBOTS = [
    ("obey", _("Obey it")),
    ("ignore-requisites", _("Obey it for pages, but not for their images, styles and scripts")),
    ("ignore", _("Ignore it, for the reason below")),
]
ENGINES = [
    ("plain", _("Plain: never use a browser. What scripts add to a page is lost")),
    ("automatic", _("Automatic (the default): try a browser on each kind of page, and use it where it brings more")),
    ("browser", _("Browser: open every page in a browser. The slowest")),
]
_SHAPE = ("scope", "depth", "linked_pages")  # what a shortcut sets
_BASIC = (*_SHAPE, "include_hosts", "exclude_hosts")


class RulesField(forms.CharField):
    """One host, prefix or pattern on each line."""

    def __init__(self, action: str, kind: str, label: Any, help_text: Any = "") -> None:
        widget = forms.Textarea({"rows": 2, "spellcheck": "false"})
        super().__init__(label=label, help_text=help_text, required=False, max_length=100_000, widget=widget)
        self.action, self.kind = action, kind
        self.seed: str | None = None

    def clean(self, value: Any) -> list[Rule]:
        text = super().clean(value)
        lines = text.replace(",", " ").replace(";", " ").split() if self.kind == "host" else text.splitlines()
        lines = list(dict.fromkeys(filter(str.strip, lines)))
        try:
            return [make_rule(self.action, self.kind, line, seed=self.seed) for line in lines]
        except BadRuleError as error:
            raise ValidationError(str(error)) from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return (initial or "").split() != (data or "").split()


class ProfileForm(forms.Form):
    """Edits `profile`. With a `default`, the form offers "Default", and gives None for it.

    Only with `advanced` can the engine, robots.txt, prefixes, patterns, limits and the pause be changed.
    `url` is the seed that the sentence names, and on whose host a prefix such as /shop/ lies.
    """

    shortcut = forms.ChoiceField(label=_("What to capture"), required=False)
    scope = forms.ChoiceField(label=_("Scope"), choices=SCOPES, required=False, widget=forms.RadioSelect)
    depth = forms.IntegerField(
        label=_("Depth"),
        **LIMITS["depth"],
        required=False,
        help_text=format_lazy(
            _("How many links to follow from the first page. Empty means {}. Above 3, lists are taken whole."),
            Settings.max_hops,
        ),
    )
    linked_pages = forms.BooleanField(label=_("Also capture each outside page that it links to"), required=False)
    include_hosts = RulesField("include", "host", _("Other hosts to follow"), _("One on each line: blog.example.net"))
    exclude_hosts = RulesField("exclude", "host", _("Hosts not to follow"), _("One on each line: shop.example.org"))
    engine = forms.ChoiceField(label=_("Engine"), choices=ENGINES, required=False, widget=forms.RadioSelect)
    include_prefixes = RulesField(
        "include", "prefix", _("Include addresses that begin with"), _("One on each line: example.net/smith/")
    )
    exclude_prefixes = RulesField(
        "exclude",
        "prefix",
        _("Exclude addresses that begin with"),
        _("One on each line: /calendar/ or example.org/calendar/"),
    )
    include_patterns = RulesField(
        "include", "pattern", _("Include addresses that match"), _("A regular expression on each line: \\.pdf$")
    )
    exclude_patterns = RulesField(
        "exclude", "pattern", _("Exclude addresses that match"), _("A regular expression on each line: [?&]sort=")
    )
    robots = forms.ChoiceField(label="robots.txt", choices=ROBOTS, required=False, widget=forms.RadioSelect)
    robots_reason = forms.CharField(
        label=_("Reason for ignoring robots.txt"),
        max_length=MAX_REASON_LENGTH,
        required=False,
        help_text=_("Such as the owner's permission. It is recorded with each capture."),
    )
    max_urls = forms.IntegerField(
        label=_("Maximum URLs"),
        **LIMITS["max_urls"],
        required=False,
        help_text=format_lazy(_("Empty means {:,}."), Settings.max_urls),
    )
    max_megabytes = forms.FloatField(
        label=_("Maximum megabytes"),
        min_value=0.01,
        max_value=LIMITS["max_bytes"]["max_value"] // MEGABYTE,
        required=False,
        help_text=_("Empty means no limit."),
    )
    max_hours = forms.FloatField(
        label=_("Maximum hours"),
        **LIMITS["max_hours"],
        required=False,
        help_text=format_lazy(_("Empty means {:g}."), Settings.max_seconds / 3600),
    )
    max_films = forms.IntegerField(
        label=_("Maximum embedded films"),
        **LIMITS["max_films"],
        required=False,
        help_text=format_lazy(_("From platforms' and other sites' players. Empty means {:,}."), Settings.max_films),
    )
    max_film_megabytes = forms.FloatField(
        label=_("Maximum megabytes for one embedded film"),
        min_value=0.01,
        max_value=LIMITS["max_film_bytes"]["max_value"] // MEGABYTE,
        required=False,
        help_text=format_lazy(_("Empty means {:,}."), round(Settings.max_film_bytes / MEGABYTE)),
    )
    delay = forms.FloatField(
        label=_("Fixed pause, in seconds"),
        **LIMITS["delay"],
        required=False,
        help_text=_("Before every request. Empty means 1 before each page, or more on a slow host."),
    )

    def __init__(
        self,
        data: Any = None,
        *,
        profile: Profile | None = None,
        default: Profile | None = None,
        advanced: bool = True,
        url: str | None = None,
        prefix: str = "profile",
    ) -> None:
        self.start = profile or default or Profile()
        self.default = default
        self.advanced = advanced
        self.url = url
        named = USUAL if default and not profile else shortcut_of(self.start) or CUSTOM
        super().__init__(data, prefix=prefix, initial=self._shown(self.start) | {"shortcut": named})
        self.fields["shortcut"].choices = [  # type: ignore[attr-defined]
            *([(USUAL, _("Default: %s") % in_brief(default))] if default else []),
            *((name, shortcut.label) for name, shortcut in SHORTCUTS.items()),
            (CUSTOM, _("Custom, as set below")),
        ]
        for field in self.fields.values():
            if isinstance(field, RulesField):
                field.seed = url
        if advanced and (missing := absence()):
            text = _("%s Until your administrator has done that, every engine captures as the plain one does.")
            self.fields["engine"].help_text = text % missing
        for bound in self.advanced_fields():
            bound.field.disabled = not advanced
            if isinstance(bound.field, forms.FloatField):
                bound.field.widget.attrs["step"] = "any"

    @classmethod
    def values_of(cls, profile: Profile) -> dict[str, Any]:
        """Return what the fields hold for a profile."""
        values = {name: value for name, value in profile.to_json().items() if name in cls.base_fields}
        for name, size in (("max_megabytes", profile.max_bytes), ("max_film_megabytes", profile.max_film_bytes)):
            values[name] = size and max(round(size / MEGABYTE, 2), 0.01)
        for name, field in cls.base_fields.items():
            if isinstance(field, RulesField):
                own = (rule for rule in profile.rules if (rule["action"], rule["kind"]) == (field.action, field.kind))
                values[name] = "\n".join(rule["value"] for rule in own)
        return values

    def _shown(self, profile: Profile) -> dict[str, Any]:
        """Return the values for the page. Only those who may change the reason for ignoring robots.txt read it."""
        if profile.robots_reason and not self.advanced:
            profile = replace(profile, robots_reason=str(_("Given by a curator")))
        return self.values_of(profile)

    def clean(self) -> None:
        if not self.errors and (profile := self.profile()):
            with errors_on(self, otherwise="shortcut"):
                validated(profile)

    def profile(self) -> Profile | None:
        """Return the profile of a valid form. None means the default, and is given only by a form that has one."""
        data = self.cleaned_data
        start = self.start
        if self.default and data["shortcut"] == USUAL and not (data["scope"] and self._edited(*self.fields)):
            return None
        rules = [rule for name, field in self.fields.items() if isinstance(field, RulesField) for rule in data[name]]
        robots = data["robots"] or "obey"
        reason = data["robots_reason"] if self.advanced else start.robots_reason
        chosen = replace(
            start,
            scope=data["scope"] or start.scope,
            rules=start.rules if sorted(map(str, rules)) == sorted(map(str, start.rules)) else rules,
            robots=robots,
            engine=data["engine"] or start.engine,
            robots_reason="" if robots == "obey" else reason,
            max_bytes=self._size("max_megabytes", start.max_bytes),
            max_film_bytes=self._size("max_film_megabytes", start.max_film_bytes),
            **{name: data[name] for name in ("depth", "linked_pages", "max_urls", "max_hours", "max_films", "delay")},
        )
        # A script keeps the shortcut and the fields in step. Without it, whichever was changed counts.
        if data["shortcut"] in SHORTCUTS and not (data["scope"] and self._edited(*_SHAPE)):
            chosen = SHORTCUTS[data["shortcut"]].applied_to(chosen)
        return None if data["shortcut"] == USUAL and chosen == self.default else chosen

    def sentence(self) -> str:
        if not self.is_bound:
            return describe(self.start, self.url)
        if self.is_valid():
            return describe(self.profile() or self.default or self.start, self.url)
        name, errors = next(iter(self.errors.items()))
        return f"{self.fields[name].label}: {errors[0]}"

    def basic_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in _BASIC]

    def advanced_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name not in ("shortcut", *_BASIC)]

    def advanced_is_wrong(self) -> bool:
        return any(bound.errors for bound in self.advanced_fields())

    def presets(self) -> str:
        """Return, as JSON for the page's script, what each shortcut puts into the fields."""
        presets = {key: {name: getattr(shortcut, name) for name in _SHAPE} for key, shortcut in SHORTCUTS.items()}
        return json.dumps(presets | ({USUAL: self._shown(self.default)} if self.default else {}))

    def _size(self, name: str, stored: int | None) -> int | None:
        """Return a field's megabytes in bytes. One that was not edited keeps the exact value that it shows rounded."""
        megabytes = self.cleaned_data[name]
        return (megabytes and round(megabytes * MEGABYTE)) if self._edited(name) else stored

    def _edited(self, *names: str) -> bool:
        return any(name in self.changed_data for name in names if name != "shortcut")
