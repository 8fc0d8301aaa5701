"""The remedy for a site that needs a browser."""

from dataclasses import replace

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture
from collection.forms.profiles import ENGINES
from collection.models import Site
from collection.permissions import Ability
from collection.profiles.crawl_settings import profile_of
from collection.sites import edits
from collection.timeline import Actor
from crawler.browser.chromium import absence
from qa.remedies import actions
from qa.remedies.registry import Findings, Given, Remedy, register


@transaction.atomic
def switch_engine(capture: Capture, actor: Actor, engine: str) -> str:
    if missing := absence():
        raise ValidationError(_("%s Ask your administrator to do that, and then try again.") % missing)
    profile = profile_of(capture.site)
    if profile.engine != engine:
        edits.edit(capture.site, {"profile": replace(profile, engine=engine)}, {}, actor)
    actions.recapture(capture, actor)
    return str(_("The site is being captured again, with a browser. So are its later captures."))


def _offer(capture: Capture, findings: Findings) -> Given | None:
    used = capture.crawl_settings.get("engine", "plain")
    has_failed = any(finding.remedy == SWITCH.key for finding in findings.values())
    if capture.site.state != Site.State.APPROVED or (used == "browser" and not has_failed):
        return None
    return {"engine": "automatic" if used == profile_of(capture.site).engine == "plain" else "browser"}


SWITCH = register(
    Remedy(
        "switch-engine",
        _("Switch engine and recapture"),
        _("The site is captured again now, and from now on, with a browser that runs its scripts."),
        Ability.CURATE,
        lambda capture, given, actor: switch_engine(capture, actor, **given),
        _offer,
        lambda capture: {"engine": forms.ChoiceField(label=_("Engine"), choices=ENGINES[1:], widget=forms.RadioSelect)},
    )
)
