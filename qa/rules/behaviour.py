"""Rules on what the pages do when they run: their scripts, controls, players and embeds."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from qa.checks import losses
from qa.checks.losses import Loss
from qa.models import Code, Severity
from qa.models.checks import EMPTY_FRONT_PAGE, WITH_BROWSER
from qa.rules.base import Facts, Seen, serious_if, some

Lost = list[tuple[str, Loss]]  # each with its page's URL, the front page first


def needs_browser(facts: Facts) -> Seen | None:
    lost = _lost(facts, Code.NEEDS_BROWSER)
    if not lost:
        return None
    cause = lost[0][1].cause
    is_front = _is_on_front_page(facts, lost)
    is_built_by_scripts = facts.is_built_by_scripts
    if cause == losses.IMPORTED:
        text = ngettext(
            "%s page has scripts, so it may lack what they fetch. An imported capture does not say.",
            "%s pages have scripts, so they may lack what those fetch. An imported capture does not say.",
            len(lost),
        )
        severity = Severity.WARNING if is_built_by_scripts else Severity.NOTICE
        return Seen(severity, text % f"{len(lost):,}", _lines(lost), "recapture")
    if cause == "no-browser":
        text = ngettext(
            "No browser was available for %s page with scripts. What they fetch or show may be missing.",
            "No browser was available for %s pages with scripts. What they fetch or show may be missing.",
            len(lost),
        )
    elif cause == losses.UNTRIED:
        text = ngettext(
            "At least %s page has scripts that were not run. What they fetch or show may be missing.",
            "At least %s pages have scripts that were not run. What they fetch or show may be missing.",
            len(lost),
        )
        # Under the plain engine nothing but a page's looks says that it needs a browser.
        is_front &= is_built_by_scripts or facts.evidence.settings.get("engine", "plain") != "plain"
    else:
        text = ngettext(
            "%s page needs the browser, which did not finish with it.",
            "%s pages need the browser, which did not finish with them.",
            len(lost),
        )
    summary = text % f"{len(lost):,}"
    if is_built_by_scripts:
        summary += " " + _("The front page is built by scripts.")
    subject = EMPTY_FRONT_PAGE if facts.is_empty_shell else ""
    return Seen(serious_if(is_front), summary, _lines(lost), _browser_remedy(facts, cause), subject)


def controls_left(facts: Facts) -> Seen | None:
    lost = _lost(facts, Code.CONTROLS_LEFT)
    if not lost:
        return None
    count = len(dict(lost))
    text = ngettext(
        "The browser did not get to all that a reader can open on %s page.",
        "The browser did not get to all that a reader can open on %s pages.",
        count,
    )
    summary = text % f"{count:,}"
    # A fault or a slow moment may pass. Any other limit would be met again.
    is_lasting = all(_met_fixed_limit(facts, url) for url in dict(lost))
    if is_lasting:
        summary += " " + _("It met a limit, as it would again. If the rest matters, add its address as a seed.")
    remedy = "add-seed" if is_lasting else _limit_remedy(facts)
    return Seen(serious_if(_is_on_front_page(facts, lost)), summary, _lines(lost), remedy)


def player_empty(facts: Facts) -> Seen | None:
    lost = _lost(facts, Code.PLAYER_EMPTY)
    if not lost:
        return None
    count = len(dict(lost))
    text = ngettext("%s page has a player that will not play.", "%s pages have a player that will not play.", count)
    is_imported = facts.evidence.capture.is_imported
    cause = lost[0][1].cause
    if cause == losses.NO_SOURCE and Code.NEEDS_BROWSER in facts.seen:
        remedy = facts.seen[Code.NEEDS_BROWSER].remedy
    elif cause == losses.BROKEN_FILM and facts.completeness.lacks_media and not is_imported:
        remedy = "patch"
    elif cause == losses.BROKEN_FILM and not is_imported and not facts.evidence.outcome.limit:
        remedy = "refer"  # it has no end, or is larger than any file may be
    else:
        remedy = _limit_remedy(facts)
    return Seen(serious_if(_is_on_front_page(facts, lost)), text % f"{count:,}", _lines(lost), remedy)


def platform_embed(facts: Facts) -> Seen | None:
    lost = _lost(facts, Code.PLATFORM_EMBED)
    if not lost:
        return None
    count = len(dict(lost))
    text = ngettext(
        "%s page embeds a film or other content from a platform.",
        "%s pages embed films or other content from platforms.",
        count,
    )
    rules = {loss.rule for _url, loss in lost}
    remedy = "recapture"
    if not rules.isdisjoint(losses.LEFT_BY_LIMIT):
        advice = _("A limit on embedded films left some out. Raise it in the site's profile, and capture again.")
    elif "no-yt-dlp" in rules:
        advice = _("Films need yt-dlp. Ask your administrator to add it (make run EXTRAS=films), and capture again.")
    elif any(rule.startswith("max_") for rule in rules):
        advice = _("The capture had no room left for them. Raise its limits, and capture again.")
        remedy = _limit_remedy(facts)
    else:
        advice = _("Gleanery could not capture that. If it matters, ask the site's owner for a copy.")
        remedy = "refer"
    return Seen(serious_if(_is_on_front_page(facts, lost)), f"{text % f'{count:,}'} {advice}", _lines(lost), remedy)


def missed_in_replay(facts: Facts) -> Seen | None:
    missed = facts.completeness.missed_in_replay
    requests = list(dict.fromkeys(request for of_page in missed.values() for request in of_page))
    if not requests:
        return None
    text = ngettext(
        "In replay, the pages made %s request that this capture cannot answer.",
        "In replay, the pages made %s requests that this capture cannot answer.",
        len(requests),
    )
    lines = some(url if method == "GET" else f"{method} {url}" for method, url in requests)
    is_patchable = any(method == "GET" for method, _url in requests) and not facts.evidence.capture.is_imported
    is_front = missed.get(facts.evidence.front_url)
    return Seen(serious_if(is_front), text % f"{len(requests):,}", lines, "patch" if is_patchable else "recapture")


def _lost(facts: Facts, code: Code) -> Lost:
    return [(score.url, loss) for score in facts.completeness.scores for loss in score.losses if loss.code == code]


def _is_on_front_page(facts: Facts, lost: Lost) -> bool:
    return lost[0][0] == facts.evidence.front_url


def _lines(lost: Lost) -> list[str]:
    return some(f"{url}: {loss}" for url, loss in lost)


def _browser_remedy(facts: Facts, cause: str) -> str:
    if cause not in ("no-browser", losses.UNTRIED):
        return _limit_remedy(facts) if cause == "not-rendered" else "recapture"
    was_left_out = cause == losses.UNTRIED and facts.evidence.settings.get("engine") == facts.engine
    return "switch-engine" if facts.engine == "plain" or was_left_out else WITH_BROWSER


def _limit_remedy(facts: Facts) -> str:
    return "raise-limit" if facts.evidence.outcome.limit.startswith("max_") else "recapture"


def _met_fixed_limit(facts: Facts, url: str) -> bool:
    notes = facts.evidence.log[url].notes.split(",") if url in facts.evidence.log else []
    return any(note.startswith("limit:") and note not in ("limit:time", "limit:capture") for note in notes)
