"""The rule that notices when a site's steps stop working."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.captures.step_results import StepResult, step_results
from acquisition.models import Capture
from qa.models import Severity
from qa.models.checks import CHANGE_STEPS, WITH_BROWSER
from qa.rules.base import Facts, Seen, serious_if, some

EARLIER_CAPTURES = 20


def step_failed(facts: Facts) -> Seen | None:
    """Report the steps that failed, or that brought nothing where they once did. It is serious if one once worked."""
    evidence = facts.evidence
    results = step_results(evidence.capture)
    if evidence.outcome.limit or evidence.outcome.interrupted:  # which has a finding of its own
        results = [each for each in results if each.report.pages]
    doubtful = [each for each in results if each.has_failed or not each.report.has_brought]
    if not doubtful or evidence.has_failed:
        return None
    earlier = _earlier_results(evidence.capture)
    lines = []
    has_stopped = False
    for result in doubtful:
        reports = [each.report for each in earlier if each.step == result.step]
        has_dried_up = (
            not result.report.has_brought and _may_bring(result) and any(each.has_brought for each in reports)
        )
        has_stopped |= has_dried_up or (not result.report.found and any(each.found for each in reports))
        if result.has_failed or has_dried_up:
            before = _("In an earlier capture it brought more.") if has_dried_up else ""
            lines.append(" ".join(filter(None, [f"{result.number}.", result.sentence, result.remark, before])))
    if not lines:
        return None
    text = ngettext(
        "%s of the site's steps did not work, so what lies behind it may be missing.",
        "%s of the site's steps did not work, so what lies behind them may be missing.",
        len(lines),
    )
    if any("no-browser" in line.notes for line in evidence.log.values()):
        return Seen(Severity.WARNING, text % len(lines), some(lines), WITH_BROWSER)
    return Seen(serious_if(has_stopped), text % len(lines), some(lines), CHANGE_STEPS)


def _may_bring(result: StepResult) -> bool:
    """Return whether it is more than a wait, during which things arrive by chance."""
    return result.step["action"] != "wait"


def _earlier_results(capture: Capture) -> list[StepResult]:
    """Return the results of the site's latest captures before this one, tests included."""
    earlier = Capture.objects.filter(site=capture.site_id, pk__lt=capture.pk, state=Capture.State.FINISHED)
    return [result for each in earlier.order_by("-pk")[:EARLIER_CAPTURES] for result in step_results(each)]
