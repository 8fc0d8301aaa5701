"""What a reviewer is asked before a step that withholds or releases captures, and is told after a verdict."""

from django.urls import reverse
from django.utils.translation import gettext as _

from acquisition.captures.on_demand import name_of
from acquisition.models import Capture
from core.text import some_of
from core.web.confirmation import Group, Question
from qa.remedies.actions import captures_since_lost, seed_of
from qa.review.verdicts import Plan

MAX_NAMED = 5  # in a message


def before_verdict(plan: Plan) -> Question | None:
    """Return the question for a verdict that withholds or releases anything."""
    site = plan.review.capture.site
    back = plan.check.get_absolute_url()
    if plan.to_withhold:
        groups = [
            _group(_("Captures to withhold"), plan.to_withhold),
            _group(_("Left as they are, and still queued"), plan.left_queued),
        ]
        effect = _("Only staff will see what is withheld. Accepting a capture later releases it.")
        return Question(_("Withhold captures of %s?") % site, effect, _("Withhold"), back, groups)
    if plan.to_release:
        groups = [
            _group(_("Capture to release"), plan.to_release),
            _group(_("Accepted, but still withheld"), plan.left_withheld),
        ]
        effect = _("Whoever may see the site will see this capture again.")
        return Question(_("Release a capture of %s?") % site, effect, _("Accept and release"), back, groups)
    return None


def report_of_verdict(plan: Plan) -> str:
    """Return what the plan does, in sentences. Call it before the plan is carried out."""
    parts = [
        (_("Withheld: %s."), plan.to_withhold),
        (_("Released: %s."), plan.to_release),
        (_("Still withheld: %s."), plan.left_withheld),
        (_("Not covered by this verdict: %s."), plan.left_queued),
    ]
    verdict = [] if plan.to_withhold else [f"{plan.review.badge}."]
    effects = [text % some_of([name_of(each) for each in captures], MAX_NAMED) for text, captures in parts if captures]
    return " ".join(verdict + effects)


def before_retiring(capture: Capture) -> Question:
    seed = seed_of(capture)
    return Question(
        _("Give up %s?") % (seed.url if seed else capture.site.url),
        _("The address is no longer captured, and the record stops linking to it. You can release the captures later."),
        _("Give up this address"),
        reverse("qa:review", args=[capture.pk]),
        [_group(_("Captures to withhold"), captures_since_lost(capture))],
    )


def _group(heading: str, captures: list[Capture]) -> Group:
    return Group(heading, [name_of(capture) for capture in captures])
