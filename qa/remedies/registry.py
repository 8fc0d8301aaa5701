"""The remedies that the review screen and the API offer, each one step."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from django import forms
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture
from acquisition.patches.orders import why_not_patched
from collection.forms.profiles import ENGINES
from collection.models import Site
from collection.permissions import Ability
from collection.profiles import SHORTCUTS, shortcut_of
from collection.profiles.crawl_settings import profile_of
from collection.timeline import Actor
from core.web.confirmation import Question
from qa.models import Check, Code, Finding
from qa.models.checks import WITH_BROWSER
from qa.models.reviews import MAX_NOTE
from qa.remedies import actions, with_browser
from qa.views import questions

Given = dict[str, Any]
Findings = Mapping[str, Finding]  # by code

LETTER = "letter"  # a link to the notices' own page, which drafts it

_NARROW_TO_WIDE = (
    *("file", "page", "page-and-links", "one-level", "directory"),
    *("three-levels", "site", "site-and-links", "domain"),
)


class Remedy(NamedTuple):
    key: str
    label: Any
    help: Any
    ability: Ability
    action: Callable[..., str]  # takes the capture, the actor and the inputs, and says what was done
    # Returns its inputs' initial values, or None where it does not apply.
    offer: Callable[[Capture, Findings], Given | None] = lambda capture, findings: {}
    inputs: Callable[[Capture], dict[str, forms.Field]] = lambda capture: {}
    question: Callable[[Capture], Question] | None = None  # for one that withholds, opens or destroys

    def apply(self, capture: Capture, given: Given, actor: Actor) -> str:
        return self.action(capture, actor, **given)


def form_for(remedy: Remedy, capture: Capture, data: Any = None, **options: Any) -> forms.Form:
    form = forms.Form(data, **options)
    form.fields.update(remedy.inputs(capture))
    return form


def _if_captured(capture: Capture, findings: Findings) -> Given | None:
    return {} if capture.site.state == Site.State.APPROVED else None


def _patch_offer(capture: Capture, findings: Findings) -> Given | None:
    return None if why_not_patched(capture) or not actions.missing_urls(capture) else {}


def _redirect_offer(capture: Capture, findings: Findings) -> Given | None:
    finding = findings.get(Code.SEED_REDIRECTED)
    return {} if finding and not capture.site.seeds.filter(url=finding.subject.partition(" ")[2]).exists() else None


def _limit_offer(capture: Capture, findings: Findings) -> Given | None:
    finding = findings.get(Code.LIMIT_REACHED)
    return {} if finding and finding.subject.startswith("max_") else None


def _host_offer(capture: Capture, findings: Findings) -> Given | None:
    return {"host": findings[Code.OFF_SITE_BLOAT].subject if Code.OFF_SITE_BLOAT in findings else ""}


def _retire_offer(capture: Capture, findings: Findings) -> Given | None:
    seed = actions.seed_of(capture)
    return None if capture.site.active_site_unlinked and (not seed or seed.has_ended) else {}


def _engine_offer(capture: Capture, findings: Findings) -> Given | None:
    """Offer the next more thorough engine."""
    engine = {"plain": "automatic", "automatic": "browser"}.get(profile_of(capture.site).engine)
    return {"engine": engine} if engine and capture.site.state == Site.State.APPROVED else None


def _browser_offer(capture: Capture, findings: Findings) -> Given | None:
    lacked = any(finding.remedy == WITH_BROWSER for finding in findings.values())
    return (
        {}
        if lacked and with_browser.made_without_browser(Check.objects.filter(site=capture.site_id)).exists()
        else None
    )


def _reaches(capture: Capture, *, wider: bool) -> list[str]:
    """Return the wider or narrower reaches, the nearest first. A custom profile is placed by its scope."""
    profile = profile_of(capture.site)
    own = shortcut_of(profile) or {"host": "site"}.get(profile.scope, profile.scope)
    index = _NARROW_TO_WIDE.index(own)
    return list(_NARROW_TO_WIDE[index + 1 :] if wider else reversed(_NARROW_TO_WIDE[:index]))


def _reach_remedy(key: str, label: Any, text: Any, *, wider: bool) -> Remedy:
    def offer(capture: Capture, findings: Findings) -> Given | None:
        reaches = _reaches(capture, wider=wider)
        return {"reach": "site" if "site" in reaches else reaches[0]} if reaches else None

    def inputs(capture: Capture) -> dict[str, forms.Field]:
        choices = [(name, SHORTCUTS[name].label) for name in _reaches(capture, wider=wider)]
        return {"reach": forms.ChoiceField(label=_("What to capture"), choices=choices)}

    return Remedy(key, label, text, Ability.CURATE, actions.set_reach, offer, inputs)


def _trap_inputs(capture: Capture) -> dict[str, forms.Field]:
    choices = [(pattern, example[:150]) for pattern, example in actions.unadopted_traps(capture).items()]
    return {"pattern": forms.ChoiceField(label=_("Leave out addresses like"), choices=choices)}


_ALL = (
    Remedy(
        "patch",
        _("Patch the capture"),
        _("Fetches the missing URLs now, and adds them to this capture."),
        Ability.CAPTURE,
        actions.patch,
        _patch_offer,
        lambda capture: {"url": forms.CharField(required=False, max_length=2000, widget=forms.HiddenInput)},
    ),
    Remedy(
        "recapture",
        _("Capture again"),
        _("Makes a new capture under the site's current seeds and profile."),
        Ability.CAPTURE,
        actions.recapture,
        _if_captured,
    ),
    Remedy(
        WITH_BROWSER,
        _("Recapture all with a browser"),
        _("Captures this site again, and every other in your collections that was last captured without a browser."),
        Ability.CAPTURE,
        lambda capture, actor: with_browser.recapture_all(actor),
        _browser_offer,
    ),
    Remedy(
        "adopt-redirect",
        _("Adopt the redirect as the seed"),
        _("The new address replaces the old seed."),
        Ability.CURATE,
        actions.adopt_redirect,
        _redirect_offer,
    ),
    Remedy(
        "add-seed",
        _("Add a seed"),
        _("Use this for the site's correct address, or for a part of the site at another address."),
        Ability.CURATE,
        actions.add_seed,
        inputs=lambda capture: {"url": forms.CharField(label=_("Address of the seed"), max_length=2000)},
    ),
    _reach_remedy("narrow", _("Narrow the profile"), _("Later captures include less of the site."), wider=False),
    _reach_remedy("widen", _("Widen the profile"), _("Later captures include more of the site."), wider=True),
    Remedy(
        "raise-limit",
        _("Double the limit"),
        _("Later captures may go twice as far as this one did."),
        Ability.CURATE,
        actions.raise_limit,
        _limit_offer,
    ),
    Remedy(
        "exclude-host",
        _("Exclude a host"),
        _("Later captures include nothing from that host."),
        Ability.CURATE,
        actions.exclude_host,
        _host_offer,
        lambda capture: {"host": forms.CharField(label=_("Host"), max_length=300)},
    ),
    Remedy(
        "adopt-trap",
        _("Adopt the trap rule"),
        _("Later captures do not enter the trap at all."),
        Ability.CAPTURE,
        actions.adopt_trap,
        lambda capture, findings: {} if actions.unadopted_traps(capture) else None,
        _trap_inputs,
    ),
    Remedy(
        "deactivate",
        _("Deactivate the site"),
        _("It is no longer captured. Its captures and its record stay."),
        Ability.CURATE,
        actions.deactivate,
        _if_captured,
    ),
    Remedy(
        "retire",
        _("Give up this address"),
        _("For a parked or resold domain: ends the seed, withholds affected captures and unlinks the active site."),
        Ability.CURATE,
        actions.retire,
        _retire_offer,
        question=questions.before_retiring,
    ),
    Remedy(
        "refer",
        _("Send to acquisition"),
        _("Puts the case on the acquisition specialists' worklist."),
        Ability.REVIEW,
        actions.refer,
        lambda capture, findings: {"request": " ".join(each.summary for each in findings.values())[:MAX_NOTE]},
        lambda capture: {
            "request": forms.CharField(
                label=_("What should they look at?"), max_length=MAX_NOTE, widget=forms.Textarea({"rows": 2})
            )
        },
    ),
    Remedy(
        "switch-engine",
        _("Switch engine and recapture"),
        _("Captures the site now, and from now on, with an engine that uses the browser more."),
        Ability.CURATE,
        actions.switch_engine,
        _engine_offer,
        lambda capture: {"engine": forms.ChoiceField(label=_("Engine"), choices=ENGINES[1:], widget=forms.RadioSelect)},
    ),
)
REMEDIES = {remedy.key: remedy for remedy in _ALL}
