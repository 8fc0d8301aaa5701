"""Rules on how the crawl went."""

from collections import Counter

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.captures.summaries import status_name
from crawler.explain import explain
from crawler.frontier import Hop
from crawler.outcome import SIGN_IN_FAILED, UNCONFIRMED, SeedResult
from crawler.signin.failures import Failure
from crawler.statuses import Status
from crawler.urls import host_of, place_of, without_www
from qa.checks.evidence import owner_of
from qa.models import Severity
from qa.models.checks import SIGN_IN
from qa.rules.base import Facts, Seen, serious_if, some

MIN_ERRORS = 5
MIN_OFF_SITE_URLS, MIN_OFF_SITE_BYTES = 15, 5_000_000

_GUESSED = (Hop.SPECULATIVE.value, Hop.INFERRED.value, Hop.PREREQUISITE.value)
_NEEDED = (Hop.EMBED, Hop.SPECULATIVE, Hop.FEED, Hop.LINKED_FEED, Hop.NEXT, Hop.ENCLOSURE)


def failed(facts: Facts) -> Seen | None:
    evidence = facts.evidence
    lost = [seed for seed in evidence.outcome.seeds if seed.status and not seed.captured]
    lines = some(f"{seed.url}: {seed.problem}" for seed in lost)
    remedy = "add-seed" if any(seed.status in (404, 410, Status.DNS_FAILED) for seed in lost) else "recapture"
    if evidence.outcome.limit == SIGN_IN_FAILED:
        return None
    if evidence.has_failed:
        return Seen(Severity.SERIOUS, _("No seed was captured."), lines or [evidence.capture.message], remedy)
    if not lost:
        return None
    text = ngettext("%d of the seeds was not captured.", "%d of the seeds were not captured.", len(lost))
    return Seen(serious_if(lost[0] is evidence.outcome.seeds[0]), text % len(lost), lines, remedy)


def sign_in_failed(facts: Facts) -> Seen | None:
    outcome = facts.evidence.outcome
    if outcome.limit != SIGN_IN_FAILED:
        return None
    lines = [ngettext("%s URL was left.", "%s URLs were left.", outcome.left) % f"{outcome.left:,}"]
    if Failure(outcome.sign_in).is_lasting:
        lines.append(_("So that the account is not locked, no capture tries again until someone has looked into it."))
    return Seen(Severity.SERIOUS, outcome.problem, lines, SIGN_IN, outcome.sign_in)


def sign_in_unconfirmed(facts: Facts) -> Seen | None:
    evidence = facts.evidence
    if evidence.outcome.sign_in != UNCONFIRMED or evidence.has_failed:
        return None
    return Seen(Severity.SERIOUS, explain("sign-in-unconfirmed"), [evidence.front_url], SIGN_IN)


def few_files(facts: Facts) -> Seen | None:
    evidence = facts.evidence
    count = len(facts.evidence.files)
    asks_for_one = evidence.settings.get("scope") in ("file", "page") or evidence.settings.get("max_hops") == 0
    front = evidence.log.get(evidence.front_url)
    is_feed = front and "feed" in front.notes.split(",")
    if evidence.has_failed or asks_for_one or is_feed or count >= facts.policy.few_files:
        return None
    left = (url for url, line in evidence.log.items() if line.status == Status.OUT_OF_SCOPE and evidence.is_own(url))
    lines = some(_("Out of scope: %s") % url for url in left)
    text = ngettext("Only %d file was captured.", "Only %d files were captured.", count) % count
    remedy = "widen" if lines else "add-seed"
    return Seen(Severity.WARNING, text, lines or some(row.url for row in evidence.files), remedy)


def limit_reached(facts: Facts) -> Seen | None:
    outcome = facts.evidence.outcome
    fetched = len(facts.evidence.rows)
    cut = some(url for url, line in facts.evidence.log.items() if "lenTrunc" in line.notes or "timeTrunc" in line.notes)
    if outcome.limit in ("", SIGN_IN_FAILED):
        text = _("Only the beginning of some files was kept: they were too large, or too slow.")
        return Seen(Severity.WARNING, text, cut, "refer") if cut else None
    over_limit = (Status.OVER_QUOTA, Status.OVER_TIME)
    left = Counter(host_of(url) for url, line in facts.evidence.log.items() if line.status in over_limit)
    lines = some(_("%(count)s left on %(host)s") % {"count": f"{n:,}", "host": host} for host, n in left.most_common())
    is_serious = 100 * outcome.left >= facts.policy.unreached_percent * (outcome.left + fetched)
    remedy = "adopt-trap" if facts.evidence.traps else "raise-limit"
    return Seen(serious_if(is_serious), outcome.problem or explain(outcome.limit), lines, remedy, outcome.limit)


def stopped_early(facts: Facts) -> Seen | None:
    evidence = facts.evidence
    left = evidence.outcome.left
    if evidence.has_failed or not evidence.outcome.interrupted:
        return None
    if evidence.capture.stopped_early:
        text = ngettext("The capture was stopped with %s URL left.", "The capture was stopped with %s URLs left.", left)
    else:
        text = ngettext("The capture broke off with %s URL left.", "The capture broke off with %s URLs left.", left)
    lines = some(url for url, line in evidence.log.items() if line.rule == "stopped")
    is_much = 100 * left >= facts.policy.unreached_percent * (left + len(evidence.rows))
    return Seen(serious_if(is_much or not evidence.capture.stopped_early), text % f"{left:,}", lines, "recapture")


def seed_redirected(facts: Facts) -> Seen | None:
    moved = [seed for seed in facts.evidence.outcome.seeds if seed.final_url not in ("", seed.url)]
    if not moved:
        return None
    worst = max(moved, key=_distance)
    text = {
        Severity.NOTICE: _("A seed redirects within its site, to %s."),
        Severity.WARNING: _("A seed redirects to another part of its domain: %s."),
        Severity.SERIOUS: _("A seed redirects to another domain: %s."),
    }[_distance(worst)]
    lines = some(f"{seed.url} → {seed.final_url}" for seed in moved)
    return Seen(_distance(worst), text % worst.final_url, lines, "adopt-redirect", f"{worst.url} {worst.final_url}")


def _distance(seed: SeedResult) -> Severity:
    before, after = host_of(seed.url), host_of(seed.final_url)
    if owner_of(before) != owner_of(after):
        return Severity.SERIOUS
    folder = place_of(seed.url).partition("?")[0].rpartition("/")[0]
    is_within = without_www(before) == without_www(after) and place_of(seed.final_url).startswith(folder)
    return Severity.NOTICE if is_within else Severity.WARNING


def many_errors(facts: Facts) -> Seen | None:
    """Find a high share of failed requests. URLs guessed from scripts may never have existed, so do not count."""
    evidence = facts.evidence
    asked = {url: line.status for url, line in evidence.log.items() if line.hop not in _GUESSED}
    asked = asked or {url: row.status for url, row in evidence.rows.items()}
    statuses = {url: status for url, status in asked.items() if status > Status.TRAP and evidence.is_own(url)}
    errors = {url: status for url, status in statuses.items() if not 0 < status < 400}
    percent = 100 * len(errors) / max(len(statuses), 1)
    line = facts.policy.error_percent
    if len(errors) < MIN_ERRORS or percent < line:
        return None
    counts = Counter(errors.values())
    example = {status: url for url, status in reversed(errors.items())}
    temporary = sum(count for status, count in counts.items() if status < 0 or status == 429 or status >= 500)
    text = ngettext(
        "%(errors)s of %(all)s request to the site failed.",
        "%(errors)s of %(all)s requests to the site failed.",
        len(statuses),
    )
    return Seen(
        serious_if(percent >= 2 * line or 100 * temporary / len(statuses) >= line),
        text % {"errors": f"{len(errors):,}", "all": f"{len(statuses):,}"},
        some(f"{status_name(status)}: {count:,} ({example[status]})" for status, count in counts.most_common()),
        "recapture" if 2 * temporary >= len(errors) else "refer",
    )


def trap(facts: Facts) -> Seen | None:
    if not (traps := facts.evidence.traps):
        return None
    text = ngettext("The crawler met %d trap.", "The crawler met %d traps.", len(traps)) % len(traps)
    line = _("%(example)s: %(reason)s Fetched: %(fetched)d. Dropped: %(dropped)d.")
    lines = some(line % (vars(each) | {"reason": each.reason}) for each in traps)
    patterns = "\n".join(some(f"{each.example} {each.pattern}" for each in traps))
    return Seen(serious_if(facts.evidence.outcome.limit), text, lines, "adopt-trap", patterns)


def off_site_bloat(facts: Facts) -> Seen | None:
    """Find too much from other sites, not counting what the site's own pages need, such as pictures on a CDN."""
    evidence = facts.evidence
    serving = set()
    urls: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for url, line in evidence.log.items():
        if line.status < 0 or line.hop == Hop.PREREQUISITE or evidence.is_own(url):
            continue
        if "film" in line.notes.split(","):
            continue
        if line.hop in _NEEDED and (line.via in serving or evidence.is_own(line.via)):
            row = evidence.rows.get(url)
            if not (row and row.is_good and row.is_html):
                serving.add(url)
        else:
            urls[host_of(url)] += 1
            sizes[host_of(url)] += line.size
    share = facts.policy.off_site_percent / 100
    by_count = urls.total() >= max(MIN_OFF_SITE_URLS, share * len(evidence.files))
    if not (by_count or sizes.total() >= max(MIN_OFF_SITE_BYTES, share * facts.byte_count)):
        return None
    ranked = [host for host, _count in (urls if by_count else sizes).most_common()]
    text = ngettext(
        "%(count)s URL (%(size)s) comes from another site, and the site's own pages do not need it.",
        "%(count)s URLs (%(size)s) come from other sites, and the site's own pages do not need them.",
        urls.total(),
    )
    return Seen(
        serious_if(evidence.outcome.limit),
        text % {"count": f"{urls.total():,}", "size": filesizeformat(sizes.total())},
        some(f"{host}: {urls[host]:,} ({filesizeformat(sizes[host])})" for host in ranked),
        "narrow" if evidence.settings.get("linked_pages") else "exclude-host",
        ranked[0],
    )
