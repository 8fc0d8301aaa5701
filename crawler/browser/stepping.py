"""Taking a curator's steps on one page, and measuring what each brings."""

import time
from typing import Any

from crawler.browser.base_visitor import BaseBrowserVisitor
from crawler.browser.controls import label_acts
from crawler.browser.interception import Supply
from crawler.browser.process import BrowserError
from crawler.browser.remarks import Remarks
from crawler.browser.stage import Result, Stage
from crawler.settings import Step
from crawler.signin.links import label_commands
from crawler.steps import Problem, Report

MAX_PRESSES = 1000  # of one step on one page
MAX_SECONDS = 900  # for one page's steps, pauses included
MAX_IDLE = 3  # presses in a row that bring nothing, after which what stays on the page counts as gone
FIRST_PATIENCE = 5  # seconds for which a step's target may still appear
LATER_PATIENCE = 1  # the same between presses

_LIMITS = (Problem.PRESS_LIMIT, Problem.TIME_LIMIT, Problem.CAPTURE_LIMIT, Problem.REQUEST_LIMIT)


class Stepper:
    """Fills `reports` as it goes, so that they outlast a browser that fails. Both dicts are by the step's index."""

    def __init__(
        self,
        visitor: BaseBrowserVisitor,
        stage: Stage,
        supply: Supply,
        remarks: Remarks,
        steps: dict[int, Step],
        reports: dict[int, Report],
    ) -> None:
        self._visitor = visitor
        self._stage = stage
        self._supply = supply
        self._remarks = remarks
        self._steps = {index: {**step, "number": index} for index, step in steps.items()}
        self._reports = reports
        self._deadline = time.monotonic() + MAX_SECONDS
        self._cookies: list[Any] = []
        self._since_load: list[dict[str, Any]] = []  # one for each press that made the page what it is

    def take_all(self) -> None:
        self._cookies = self._stage.cookies()
        for index, step in self._steps.items():
            report = self._reports[index]
            try:
                report.problem = self._limit() or self._take(step, report)
            except BrowserError:
                report.problem = Problem.BROWSER
                raise
            if report.problem in _LIMITS:
                self._remarks.limit(report.problem)
            self._remarks.add(f"step:{index + 1}:{report.problem or 'done'}")

    def take_again(self) -> None:
        """Bring a reloaded page back to where the steps left it. Its requests are answered from memory."""
        with self._supply.repeating():
            for step in self._since_load:
                found = self._stage.seek(step, 1, 0)
                if self._limit():
                    return
                if found.get("rank") and not self._objection(step, found):
                    self._stage.take_step(step, by_mouse=False)

    def _take(self, step: dict[str, Any], report: Report) -> str:
        """Take one step, and return its problem if it has one."""
        if step["action"] == "wait":
            report.found = 1
            _count(self._stage.linger(step["seconds"]), report)
            return ""
        found = self._stage.seek(step, 1, 0)
        if not found.get("rank"):
            self._stage.pass_walls()  # only now, since the step may be meant for the wall
            found = self._stage.seek(step, 1, FIRST_PATIENCE)
        if not found.get("rank"):
            return self._objection(step, found) or Problem.NOT_FOUND
        report.found = 1
        idle = 0
        while found.get("rank") and idle < MAX_IDLE:
            if problem := self._objection(step, found) or self._limit():
                return problem
            if report.presses >= MAX_PRESSES:
                return Problem.PRESS_LIMIT
            result = self._stage.take_step(step, by_mouse=not report.presses)
            if result.ending == "no-option":
                return Problem.NO_OPTION
            report.presses += 1
            self._since_load.append(step)
            has_brought = _count(result, report)
            has_left = self._follow_up(result, report)
            if result.has_failed:
                return Problem.STUCK
            if step["action"] != "repeat" or has_left or (result.effects.refusals and not has_brought):
                break
            idle = 0 if has_brought or not found.get("uses") else idle + 1
            # Once the control has gone, something that only has similar words must not take its place.
            found = self._stage.seek(step, found["rank"], LATER_PATIENCE)
        return ""

    def _objection(self, step: dict[str, Any], found: dict[str, Any]) -> str:
        if found.get("problem") in (Problem.BAD_SELECTOR, Problem.PASSWORD):
            return str(found["problem"])
        label = str(found.get("label", ""))
        is_order = not step["text"] and (label_commands(label) or label_acts(label))
        return Problem.ACTS if self._supply.keeper and is_order else ""

    def _follow_up(self, result: Result, report: Report) -> bool:
        """Pass on the cookies that a press has earned, and go where it leads. Return whether that is another page."""
        cookies = self._stage.cookies()
        known = {(each["name"], each["value"]) for each in self._cookies}
        earned = [each for each in cookies if (each["name"], each["value"]) not in known]
        self._cookies = cookies
        with self._visitor.lock:
            self._visitor.adopt_cookies(earned)
        report.cookies += len(earned)
        wants_reload = result.news.wants_reload
        destination = next(iter(result.news.destinations), "")
        if destination and not wants_reload:
            before = self._visitor.cookie_changes
            destination = self._supply.follow(destination, has_new_cookies=bool(earned))
            report.cookies += self._visitor.cookie_changes != before
            wants_reload = destination == self._supply.page.url
        if wants_reload:  # a gate has been lifted, and the site may now send another page
            self._since_load = []
            _count(self._stage.load_anew(), report)
            return False
        report.led_to = report.led_to or destination
        return bool(destination)

    def _limit(self) -> str:
        return Problem.TIME_LIMIT if time.monotonic() > self._deadline else self._supply.limit()


def _count(result: Result, report: Report) -> bool:
    """Add what a press has brought to a report, and return whether it is anything."""
    requests = result.effects.data + result.effects.files
    report.requests += requests
    report.links += len(result.news.links)
    report.words += sum(len(line.split()) for line in result.news.lines)
    report.refused += result.effects.refusals
    return bool(requests or result.news.links or result.news.lines)
