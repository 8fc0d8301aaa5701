"""The checks. Each is a small function that takes a capture's facts, and returns a finding or None."""

from qa.models import Code
from qa.rules import behaviour, content, crawl, history, requisites, steps
from qa.rules.base import Facts, Rule, Seen

# In order: first those that tell whether the capture shows the site at all.
ON_EVERY_CAPTURE: dict[str, Rule] = {
    Code.SIGN_IN_FAILED: crawl.sign_in_failed,
    Code.FAILED: crawl.failed,
    Code.SIGN_IN_UNCONFIRMED: crawl.sign_in_unconfirmed,
    Code.STEP_FAILED: steps.step_failed,
    Code.PARKED: content.parked,
    Code.BLOCKED: content.blocked,
    Code.SOFT_404: content.soft_404,
    Code.SEED_REDIRECTED: crawl.seed_redirected,
    Code.ROBOTS_BLOCKED: requisites.robots_blocked,
    Code.LIMIT_REACHED: crawl.limit_reached,
    Code.STOPPED_EARLY: crawl.stopped_early,
    Code.FEW_FILES: crawl.few_files,
    Code.SIZE_JUMP: history.size_jump,
}
ON_THE_SITE_ITSELF: dict[str, Rule] = {
    Code.NEEDS_BROWSER: behaviour.needs_browser,
    Code.CONTROLS_LEFT: behaviour.controls_left,
    Code.PLAYER_EMPTY: behaviour.player_empty,
    Code.PLATFORM_EMBED: behaviour.platform_embed,
    Code.MISSED_IN_REPLAY: behaviour.missed_in_replay,
    Code.MISSING_CSS: requisites.missing_css,
    Code.MISSING_REQUISITES: requisites.missing_requisites,
    Code.MANY_ERRORS: crawl.many_errors,
    Code.TRAP: crawl.trap,
    Code.OFF_SITE_BLOAT: crawl.off_site_bloat,
    Code.CONTENT_DRIFT: history.content_drift,
    Code.DORMANT: history.dormant,
}
# These tell of an event, not of a lasting state, so a verdict does not accept them for the site unless asked to.
EVENTS = (Code.SIGN_IN_FAILED, Code.FAILED, Code.STOPPED_EARLY, Code.SIZE_JUMP, Code.CONTENT_DRIFT)


def apply_rules(facts: Facts) -> dict[str, Seen]:
    for rules in (ON_EVERY_CAPTURE, ON_THE_SITE_ITSELF):
        for code, rule in rules.items():
            if seen := rule(facts):
                facts.seen[code] = seen
        if facts.is_stand_in:
            break
    return facts.seen
