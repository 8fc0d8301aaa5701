"""What each of a capture's steps brought, in a curator's words."""

from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.models import Capture
from acquisition.worker.capture_thread import latest_folder
from collection.profiles.steps import step_in_words
from crawler.outcome import read_outcome
from crawler.settings import Step
from crawler.steps import Problem, Report


class StepResult(NamedTuple):
    number: int
    step: Step
    report: Report
    has_browser: bool  # as far as its engine goes

    @property
    def sentence(self) -> str:
        return step_in_words(self.step)

    @property
    def has_failed(self) -> bool:
        """Return whether it did not do what it says. Among many pages, some may lack its target."""
        report = self.report
        is_in_vain = report.refused and not report.has_brought
        return bool(not report.found or is_in_vain or report.problem not in ("", Problem.NOT_FOUND))

    @property
    def remark(self) -> str:
        report = self.report
        if not self.has_browser:
            return _("It did not run, because the engine is Plain.")
        if not report.pages:
            return _("It did not run: no such page was reached, or no browser was available.")
        remarks = []
        if report.problem and not (report.problem == Problem.NOT_FOUND and report.found):
            remarks.append(_problem_in_words(report.problem))
        if report.refused:
            text = ngettext(
                "%s request was not sent, because it might change something on the site.",
                "%s requests were not sent, because they might change something on the site.",
                report.refused,
            )
            remarks.append(text % f"{report.refused:,}")
        if report.cookies:
            remarks.append(_("It set a cookie, which went with the site's other pages too."))
        if report.led_to:
            remarks.append(_("It led to %s.") % report.led_to)
        if not (remarks or report.has_brought) and self.step["action"] not in ("type", "wait"):
            remarks.append(_("It brought nothing new."))
        return " ".join(remarks)


def step_results(capture: Capture) -> list[StepResult]:
    """Return a result for each step of a capture that has ended."""
    steps = capture.crawl_settings.get("steps")
    folder = latest_folder(capture.pk, capture.attempt) if steps else None
    ended = read_outcome(folder) if folder else None
    if not ended:
        return []
    has_browser = capture.crawl_settings["engine"] != "plain"
    pairs = zip(steps, ended[0].steps, strict=False)
    return [StepResult(number, step, Report(**values), has_browser) for number, (step, values) in enumerate(pairs, 1)]


def _problem_in_words(problem: str) -> str:
    sentences = {
        Problem.NOT_FOUND: _("The page shows nothing that matches."),
        Problem.BAD_SELECTOR: _("The browser does not understand the selector."),
        Problem.PASSWORD: _("The box is for a password, so nothing was typed. Enter a sign-in for the site."),
        Problem.NO_OPTION: _("The list has no such choice."),
        Problem.ACTS: _("Signed in, the browser presses nothing whose words give an order."),
        Problem.STUCK: _("The page froze, or the site did not answer in time."),
        Problem.BROWSER: _("The browser failed before the step was done."),
        Problem.PRESS_LIMIT: _("It reached the limit of presses, and was still bringing more."),
        Problem.TIME_LIMIT: _("The time for the page's steps ran out."),
        Problem.CAPTURE_LIMIT: _("The capture reached one of its own limits first."),
        Problem.REQUEST_LIMIT: _("The page reached its limit of requests first."),
    }
    return sentences[Problem(problem)]
