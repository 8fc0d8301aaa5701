"""Rules on what the pages need in order to display."""

from collections.abc import Iterable

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from crawler.statuses import Status
from qa.checks.missing_reasons import reason_for
from qa.checks.requisite_weights import Requisite
from qa.models import Kind, Severity
from qa.rules.base import Facts, Seen, serious_if, some
from qa.templatetags.quality import percent

MANY_PAGES = 0.2
SLIGHT_DAMAGE = 0.02


def robots_blocked(facts: Facts) -> Seen | None:
    evidence = facts.evidence
    if seeds := [seed.final_url or seed.url for seed in evidence.outcome.seeds if seed.status == Status.ROBOTS]:
        return Seen(Severity.SERIOUS, _("The host's robots.txt forbids a seed."), some(seeds), "letter")
    front = evidence.log.get(evidence.front_url)
    if front and "nofollow" in front.notes and any(line.rule == "meta-robots" for line in evidence.log.values()):
        text = _("The front page asks crawlers not to follow its links.")
        return Seen(serious_if(len(evidence.pages) == 1), text, [evidence.front_url], "letter")
    gaps = [gap for gap in facts.completeness.gaps if gap.weight and facts.completeness.cause(gap)[0] == Status.ROBOTS]
    if not gaps:
        return None
    text = ngettext("A robots.txt forbids %d embedded file.", "A robots.txt forbids %d embedded files.", len(gaps))
    is_serious = _lacks_styles(facts, gaps) or (_is_damaged(facts) and 2 * len(gaps) >= len(facts.completeness.gaps))
    return Seen(serious_if(is_serious), text % len(gaps), some(gap.url for gap in gaps), "letter")


def missing_css(facts: Facts) -> Seen | None:
    gaps = [gap for gap in facts.completeness.gaps if gap.kind == Kind.STYLESHEET]
    if not gaps:
        return None
    text = ngettext("%d stylesheet is missing.", "%d stylesheets are missing.", len(gaps)) % len(gaps)
    return Seen(serious_if(_lacks_styles(facts, gaps)), text, _lines(facts, gaps), _remedy(facts, gaps))


def missing_requisites(facts: Facts) -> Seen | None:
    """Find missing embedded files. Stylesheets have their own rule, and icons and trackers are not worth a finding."""
    completeness = facts.completeness
    gaps = [gap for gap in completeness.gaps if gap.kind not in (Kind.STYLESHEET, Kind.ICON, Kind.TRACKER)]
    share = min(completeness.file_share, completeness.front.file_share if completeness.front else 1)
    is_short = 100 * share < facts.policy.completeness_percent and _damage(facts) >= SLIGHT_DAMAGE
    if not gaps or not (is_short or _is_damaged(facts)):
        return _missing_enclosures(facts, gaps)
    text = _("The pages have %(share)s of their embedded files, and a damage score of %(damage)s.")
    text %= {"share": percent(completeness.file_share), "damage": percent(completeness.file_damage)}
    return Seen(serious_if(_is_damaged(facts) and len(gaps) > 1), text, _lines(facts, gaps), _remedy(facts, gaps))


def _missing_enclosures(facts: Facts, gaps: list[Requisite]) -> Seen | None:
    """Find a feed's missing files, however few. Those known to be sound or film have the rule on players."""
    feeds = {row.url for row in facts.evidence.feeds}
    lost = [gap for gap in gaps if gap.referrer in feeds and gap.kind == Kind.OTHER]
    if not lost:
        return None
    text = ngettext("%d file of a feed is missing.", "%d files of a feed are missing.", len(lost)) % len(lost)
    return Seen(Severity.WARNING, text, _lines(facts, lost), _remedy(facts, lost))


def _damage(facts: Facts) -> float:
    front = facts.completeness.front
    return max(facts.completeness.file_damage, front.file_damage if front else 0)


def _is_damaged(facts: Facts) -> bool:
    return 100 * _damage(facts) >= facts.policy.damage_percent


def _lacks_styles(facts: Facts, gaps: Iterable[Requisite]) -> bool:
    """Return whether the front page or many others lack a stylesheet. That of another site's widget does not count."""
    evidence, front = facts.evidence, facts.completeness.front

    def is_the_sites(gap: Requisite) -> bool:
        return evidence.is_own(gap.referrer) or not evidence.rows[gap.referrer].is_html

    return any(
        (front and gap in front.missing) or gap.page_count >= max(2, MANY_PAGES * len(facts.completeness.scores))
        for gap in gaps
        if gap.kind == Kind.STYLESHEET and gap.referrer in evidence.rows and is_the_sites(gap)
    )


def _lines(facts: Facts, gaps: list[Requisite]) -> list[str]:
    return some(f"{gap.url}: {reason_for(*facts.completeness.cause(gap))}" for gap in gaps)


def _remedy(facts: Facts, gaps: list[Requisite]) -> str:
    if all(facts.completeness.cause(gap)[0] == Status.ROBOTS for gap in gaps):
        return "letter"
    return "recapture" if facts.evidence.capture.is_imported else "patch"
