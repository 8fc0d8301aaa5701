"""Signs that a site may not last."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from statistics import median

from django.db import transaction
from django.db.models import QuerySet
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from acquisition.captures.on_demand import capture_now
from appraisal.models import Reading, Survey
from collection.models import Collection, Site
from collection.timeline import Actor, note
from core.batches import batches
from crawler.platforms import account_of, platform_of
from crawler.urls import domain_of, host_of, resolve

Sign = Survey.Sign

EARLIER = 10  # captures with which the latest is compared
MORE_ERRORS = 0.15
SHRUNK_TO, MIN_PAGES_LOST = 0.7, 3
LINKS_DOWN_TO, MIN_LINKS_LOST = 0.67, 2
CERTIFICATE_NOTICE = timedelta(days=21)  # those that renew themselves have done so by then
SIGN_FIELDS = ["signs", "noted", "sign_count", "has_new_signs"]


def signs_in(readings: Sequence[Reading], seeds: Sequence[str], entry_url: str) -> dict[str, str]:
    """Return all signs but fewer inbound links, from readings in order of time. The latest began at `entry_url`."""
    if not readings:
        return {}
    signs = {
        Sign.ERRORS: _errors(readings),
        Sign.SHRINKING: _shrinking([reading for reading in readings if reading.error_share < 1]),
        Sign.CERTIFICATE: _certificate(readings[-1]),
        Sign.REDIRECT: _("Its address now leads to %s") % entry_url[:300] if is_elsewhere(entry_url, seeds) else "",
    }
    return {sign.value: text for sign, text in signs.items() if text}


def is_elsewhere(url: str, seeds: Iterable[str]) -> bool:
    """Return whether an address lies outside all of the seeds' domains or, on a shared platform, their accounts."""
    parsed = resolve(url, "")
    return parsed is not None and _owner(parsed) not in map(_owner, seeds)


def set_signs(survey: Survey, signs: dict[str, str]) -> bool:
    """Set the survey's signs without saving it, and note new ones on the timeline. Return False if none differs."""
    if signs == survey.signs:
        return False
    for sign in signs.keys() - survey.signs.keys():
        note([survey.pk], None, "risk", _("Sign of risk: %s") % signs[sign])
    survey.signs, survey.sign_count = signs, len(signs)
    survey.noted = [sign for sign in survey.noted if sign in signs]
    survey.has_new_signs = len(survey.noted) < len(signs)
    return True


def follow_inbound(collection: Collection, inbound: Mapping[int, tuple[set[int], set[int]]]) -> None:
    """Update the sign of lost links. `inbound` has, by site, the sites that ever linked to it and that still do."""
    text = _("Of the %(ever)d sites in the collection that linked to it, %(lost)d no longer do.")
    signs = {
        site: {Sign.INBOUND.value: text % {"ever": len(ever), "lost": len(ever) - len(now)}}
        for site, (ever, now) in inbound.items()
        if len(ever) - len(now) >= MIN_LINKS_LOST and len(now) <= LINKS_DOWN_TO * len(ever)
    }
    surveys = Survey.objects.filter(site__collection=collection)
    marked = surveys.filter(sign_count__gt=0, signs__has_key=Sign.INBOUND.value).values_list("pk", flat=True)
    for batch in batches(sorted({*signs, *marked}), 100):
        with transaction.atomic():
            for survey in surveys.filter(pk__in=batch).select_for_update(of=["self"]):
                others = {sign: text for sign, text in survey.signs.items() if sign != Sign.INBOUND}
                if set_signs(survey, others | signs.get(survey.pk, {})):
                    survey.save(update_fields=SIGN_FIELDS)


@transaction.atomic
def mark_seen(surveys: QuerySet[Survey], actor: Actor) -> int:
    """Mark the surveys' signs as seen, which takes them off the home page until another kind of sign appears."""
    new = list(Survey.objects.filter(pk__in=surveys.values("pk"), has_new_signs=True).select_for_update())
    for survey in new:
        survey.noted, survey.has_new_signs = list(survey.signs), False
    Survey.objects.bulk_update(new, ["noted", "has_new_signs"], 100)
    note([survey.pk for survey in new], actor, "risk-seen", _("The signs of risk were marked as seen"))
    return len(new)


@transaction.atomic
def rescue(sites: QuerySet[Site], actor: Actor) -> int:
    """Capture the sites now, and mark their signs as seen. Return how many are being captured."""
    ids = capture_now(sites, actor)
    for batch in batches(ids):
        mark_seen(Survey.objects.filter(site__captures__in=batch), actor)
    return len(ids)


def _owner(url: str) -> str:
    if account := account_of(url):
        return account.key
    if platform := platform_of(url):
        return platform.name
    domain = domain_of(host_of(url))
    return host_of(url) if domain.replace(".", "").isdigit() else domain


def _errors(readings: Sequence[Reading]) -> str:
    latest = readings[-1].error_share
    usual = median([reading.error_share for reading in readings[-EARLIER - 1 : -1]] or [latest])
    if latest == 1 and any(reading.error_share < 1 for reading in readings):
        run = next(count for count, reading in enumerate(reversed(readings)) if reading.error_share < 1)
        return _("Its last capture failed.") if run == 1 else _("Its last %d captures failed.") % run
    if latest < usual + MORE_ERRORS or latest < 2 * usual:
        return ""
    text = _("%(latest)d%% of its addresses gave errors in the last capture, against %(usual)d%% before.")
    return text % {"latest": round(100 * latest), "usual": round(100 * usual)}


def _shrinking(readings: Sequence[Reading]) -> str:
    """Describe a loss of pages. Front pages may be captured far more often, so judge the fullest kind of capture."""
    fullest = max((reading for reading in readings if reading.shape), key=lambda reading: reading.pages, default=None)
    sizes = [reading.pages for reading in readings if fullest and reading.shape == fullest.shape][-EARLIER - 1 :]
    if len(sizes) < 2 or sizes[-1] > SHRUNK_TO * max(sizes) or max(sizes) - sizes[-1] < MIN_PAGES_LOST:
        return ""
    return _("It has shrunk from %(most)d pages to %(now)d.") % {"most": max(sizes), "now": sizes[-1]}


def _certificate(latest: Reading) -> str:
    if latest.certificate_has_expired:
        return _("Its certificate has expired.")
    if not latest.certificate_expires or latest.certificate_expires - latest.at.date() > CERTIFICATE_NOTICE:
        return ""
    day = date_format(latest.certificate_expires, "j F Y")
    return _("Its certificate expires on %s, and had not been renewed at the last capture.") % day
