"""What the remedies do. Each writes to the site's timeline, and returns a sentence for the person who asked."""

from dataclasses import replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.policy.unlisted_links import share_alongside
from access.policy.withholding import set_withheld
from acquisition.captures import control
from acquisition.captures.on_demand import capture_now, name_of, why_not_captured
from acquisition.captures.single_pages import capture_page
from acquisition.models import Capture
from acquisition.patches import orders
from collection.models import Seed, Site
from collection.profiles import SHORTCUTS, Profile
from collection.profiles.crawl_settings import profile_of
from collection.profiles.descriptions import describe
from collection.profiles.validation import LIMITS, validated
from collection.record_settings import set_active_site_unlinked
from collection.sites import edits, seeds, states
from collection.sites.seed_keys import clean_seed, seed_key
from collection.timeline import Actor, note
from core.text import printable
from crawler.actions import names_an_action
from crawler.log import read_log
from crawler.patching import Wanted
from crawler.rules import BadRuleError, make_rule
from crawler.settings import Settings
from crawler.urls import on_site
from qa.models import Check, Code, Kind, Referral
from qa.models.reviews import MAX_NOTE
from qa.remedies.with_browser import require_browser

LIMIT_FACTOR = 2
TAKEN_OVER = (Code.PARKED, Code.CONTENT_DRIFT)


def missing_urls(capture: Capture) -> list[Wanted]:
    """Return the embedded files that its pages lack, the most important first, and those missed in staff's replay."""
    gaps = capture.qa_gaps.exclude(kind=Kind.TRACKER).order_by("pk").values_list("url", "referrer")
    wanted = {url: Wanted(url, referrer) for url, referrer in gaps}
    misses = capture.misses.exclude(url__in=capture.resources.filter(status__lt=400).values("url"))
    # A link that was followed may lead anywhere, and a button that was pressed may vote or buy.
    missed = list(misses.filter(is_page=False).order_by("pk").values_list("url", "referrer"))
    folders = orders.folders_of(capture) if missed else []
    refused = {line.url for folder in folders for line in read_log(folder, "rule:not-a-read")}
    for url, referrer in missed:
        if url not in refused and not names_an_action(url):
            wanted.setdefault(url, Wanted(url, referrer or capture.entry_url))
    return list(wanted.values())[: orders.MAX_WANTED]


def patch(capture: Capture, actor: Actor, url: str = "") -> str:
    """Fetch the given URL into the capture, or else all that are missing."""
    wanted = missing_urls(capture)
    if url:
        url = _clean_url(capture, url)
        wanted = [each for each in wanted if each.url == url] or [Wanted(url)]
    if not wanted:
        raise ValidationError(_("No URL is known to be missing from this capture."))
    orders.request_patch(capture, wanted, actor)
    text = ngettext("%d URL is being fetched.", "%d URLs are being fetched.", len(wanted)) % len(wanted)
    return f"{text} {_('The checks then run again.')}"


@transaction.atomic
def recapture(capture: Capture, actor: Actor) -> str:
    if capture.is_single_page:
        share_alongside(capture, capture_page(capture.site, capture.seed_url, actor, is_unlisted=capture.staff_only))
        return _("The page is being captured again.")
    site = Site.objects.filter(pk=capture.site_id)
    if not capture_now(site, actor):
        raise ValidationError(_("The site cannot be captured. %s") % why_not_captured(site))
    return _("The site is being captured again.")


@transaction.atomic
def adopt_redirect(capture: Capture, actor: Actor) -> str:
    """Replace a seed with the address to which it redirects."""
    if not (finding := capture.findings.filter(code=Code.SEED_REDIRECTED).first()):
        raise ValidationError(_("No seed of this capture redirects."))
    site = capture.site
    old_url, new_url = finding.subject.split(" ", 1)
    old = site.seeds.filter(key=seed_key(old_url)).first()
    if old and old.url == site.url:
        seeds.move_site(site, new_url, actor)
    else:
        new = seeds.add_seed(site, new_url, actor)
        if old and old != new:
            seeds.end_seed(old, actor)
    return _("The seed is now %s.") % new_url


def add_seed(capture: Capture, actor: Actor, url: str) -> str:
    return _("%s is now a seed.") % seeds.add_seed(capture.site, _clean_url(capture, url), actor)


def set_reach(capture: Capture, actor: Actor, reach: str) -> str:
    """Apply one of the profile's SHORTCUTS to the site."""
    return _set_profile(capture.site, SHORTCUTS[reach].applied_to(profile_of(capture.site)), actor)


def raise_limit(capture: Capture, actor: Actor) -> str:
    finding = capture.findings.filter(code=Code.LIMIT_REACHED).first()
    if not (finding and finding.subject in ("max_urls", "max_bytes", "max_seconds")):
        raise ValidationError(_("This capture reached no limit that the profile sets."))
    limit = LIMIT_FACTOR * getattr(Settings.from_json(capture.crawl_settings), finding.subject)
    name, limit = ("max_hours", limit / 3600) if finding.subject == "max_seconds" else (finding.subject, limit)
    profile = profile_of(capture.site)
    changes: dict[str, Any] = {name: min(max(limit, getattr(profile, name) or 0), LIMITS[name]["max_value"])}
    return _set_profile(capture.site, validated(replace(profile, **changes)), actor)


@transaction.atomic
def switch_engine(capture: Capture, actor: Actor, engine: str) -> str:
    require_browser()
    profile = profile_of(capture.site)
    if profile.engine != engine:
        edits.edit(capture.site, {"profile": replace(profile, engine=engine)}, {}, actor)
    recapture(capture, actor)
    if capture.is_single_page:
        return _("The page is being captured again with a browser. Its site's later captures will use it too.")
    return _("The site is being captured again with a browser. Later captures will use it too.")


def exclude_host(capture: Capture, actor: Actor, host: str) -> str:
    try:
        rule = make_rule("exclude", "host", printable(host))
    except BadRuleError as error:
        raise ValidationError({"host": str(error)}) from None
    control.adopt_rule(capture.site, rule, actor)
    return _("Later captures leave out %s.") % rule["value"]


def adopt_trap(capture: Capture, actor: Actor, pattern: str) -> str:
    if pattern not in unadopted_traps(capture):
        raise ValidationError({"pattern": _("This capture met no such trap, or its rule is in the profile already.")})
    control.adopt_rule(capture.site, make_rule("exclude", "pattern", pattern), actor)
    return _("Later captures will not enter that trap.")


def unadopted_traps(capture: Capture) -> dict[str, str]:
    """Return an example address for each trap's pattern that is not in the profile yet."""
    adopted = {rule["value"] for rule in profile_of(capture.site).rules}
    finding = capture.findings.filter(code=Code.TRAP).first()
    traps = (line.split(" ", 1) for line in (finding.subject.split("\n") if finding else ()))
    return {pattern: example for example, pattern in traps if pattern not in adopted}


def deactivate(capture: Capture, actor: Actor) -> str:
    finding = capture.findings.filter(code=Code.DORMANT).first()
    if not states.deactivate(Site.objects.filter(pk=capture.site_id), actor, finding.summary if finding else ""):
        raise ValidationError(_("The site is already not being captured."))
    return _("The site is deactivated. Its captures and its record stay.")


def seed_of(capture: Capture) -> Seed | None:
    """Return the seed that led to the capture's front page."""
    return capture.site.seeds.filter(key=seed_key(capture.seed_url)).first() if capture.seed_url else None


def captures_since_lost(capture: Capture) -> list[Capture]:
    """Return the captures that `retire` withholds: its seed's, since the last that showed the site itself."""
    site = capture.site
    earlier = Check.objects.done().filter(site=site, at__lte=capture.at)
    last_sound = earlier.filter(is_sound=True).exclude(pk=capture.pk).order_by("-at").first()
    taken = earlier.filter(Q(capture__findings__code__in=TAKEN_OVER) | Q(pk=capture.pk))
    first = (taken.filter(at__gt=last_sound.at) if last_sound else taken).order_by("at").first()
    later = site.captures.filter(state=Capture.State.FINISHED, captured_at__gte=first.at if first else capture.at)
    later = later.filter(withheld=False).order_by("captured_at", "pk")
    seed = seed_of(capture)
    return [each for each in later if not seed or seed_key(each.seed_url) == seed.key]


@transaction.atomic
def retire(capture: Capture, actor: Actor) -> str:
    """Give up the address of a domain that is parked or resold."""
    site = capture.site
    reason = _("The domain is parked, or has a new owner")
    seed = seed_of(capture)
    lost = captures_since_lost(capture)
    for each in lost:
        set_withheld(each, True, reason, actor)
    if seed and not seed.has_ended:
        seeds.end_seed(seed, actor)
    if not site.seeds.current().exists():
        control.stop(site.captures.all(), actor)
    site.refresh_from_db()
    if not seed or site.url == seed.url:  # otherwise the record already leads to another seed
        set_active_site_unlinked(site, True, actor, reason)
    text = ngettext(
        "The seed is ended, and %d capture withheld.", "The seed is ended, and %d captures withheld.", len(lost)
    )
    sentences = [text % len(lost), _("The record no longer links to that address.")]
    if lost:
        sentences.append(_("Withheld: %s.") % "; ".join(map(name_of, lost)))
    return " ".join(sentences)


@transaction.atomic
def refer(capture: Capture, actor: Actor, request: str) -> str:
    capture.referrals.create(request=_clean_note("request", request), sent_by=actor)
    note([capture.site_id], actor, "referred", _("Sent to the acquisition specialists' worklist"))
    return _("The case is on the acquisition specialists' worklist.")


@transaction.atomic
def close_referral(referral: Referral, actor: Actor, answer: str) -> None:
    changes = {"answer": _clean_note("answer", answer), "closed_by": actor, "closed_at": timezone.now()}
    if Referral.objects.filter(pk=referral.pk, closed_at=None).update(**changes):
        note([referral.capture.site_id], actor, "referral-closed", _("Taken off the acquisition specialists' worklist"))


def _set_profile(site: Site, profile: Profile, actor: Actor) -> str:
    if profile == profile_of(site):
        raise ValidationError(_("The profile already has these settings."))
    edits.edit(site, {"profile": profile}, {}, actor)
    return _("From the next capture on: %s") % describe(profile, site.url)


def _clean_url(capture: Capture, typed: str) -> str:
    try:
        return clean_seed(on_site(typed, capture.seed_url))
    except ValidationError as error:
        raise ValidationError({"url": error.messages}) from None


def _clean_note(name: str, text: str) -> str:
    text = printable(text).strip()
    if not 0 < len(text) <= MAX_NOTE:
        raise ValidationError({name: _("Write a few words, in at most %d characters.") % MAX_NOTE})
    return text
