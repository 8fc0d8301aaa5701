"""Why a URL is not in a capture, in a curator's words."""

from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from acquisition.captures.summaries import status_name
from acquisition.models import Capture
from acquisition.patches.orders import folders_of, present_settings, why_not_patched
from crawler.explain import explain
from crawler.log import read_log
from crawler.scope import Scope, would_capture
from crawler.settings import Settings
from crawler.surt import url_key
from crawler.urls import BadUrlError, on_site, parse_seed, place_of
from qa.checks.completeness import DISGUISED


class Answer(NamedTuple):
    url: str
    is_captured: bool
    reason: str
    found_on: str = ""
    obstacle: str = ""  # why a patch would not fetch it


def reason_for(status: int, rule: str) -> str:
    """Explain the status and rule of a line of the crawl log."""
    if rule == DISGUISED:
        return _("The server sent a web page in its place.")
    if rule:
        return explain(rule)
    if 300 <= status < 400:
        return _("Its redirects never reach a file.")
    return _("The server answered “%s”.") % status_name(status) if status else _("The crawler did not ask for it.")


def why_missing(capture: Capture, typed: str) -> Answer:
    """Explain a missing URL from the index, the crawl log and the frozen settings, without asking any server."""
    try:
        url = parse_seed(on_site(typed, capture.seed_url))
    except BadUrlError as error:
        raise ValidationError({"url": str(error)}) from None
    answer = _follow_redirects(capture, url)
    if not answer.is_captured:
        answer = answer._replace(obstacle=_obstacle(capture, [url, answer.url]))
    if answer.url == url:
        return answer
    return answer._replace(url=url, reason=f"{_('It leads to %s.') % answer.url} {answer.reason}")


def _obstacle(capture: Capture, urls: list[str]) -> str:
    """A patch obeys the exclusions of today, whatever those of the capture were."""
    scope = Scope(present_settings(capture))
    if any(scope.exclusion(url) for url in urls):
        return _("It cannot be fetched while an exclusion covers it. Remove that first.")
    return why_not_patched(capture)


def _follow_redirects(capture: Capture, url: str) -> Answer:
    answer = _answer(capture, url)
    visited = {url}
    while isinstance(answer, str):
        if answer in visited:
            return Answer(url, False, reason_for(302, ""))
        visited.add(answer)
        answer = _answer(capture, answer)
    return answer


def _answer(capture: Capture, url: str) -> Answer | str:
    """Return the answer for one URL, or the URL to which it redirects."""
    rows = sorted(capture.resources.filter(key=url_key(url), is_orphan=False), key=lambda row: row.url != url)
    disguised = capture.qa_gaps.filter(url=url, rule=DISGUISED).first()
    if disguised:
        return Answer(url, False, reason_for(disguised.status, DISGUISED), disguised.referrer)
    if good := next((row for row in rows if 200 <= row.status < 300 and not row.redirect), None):
        return Answer(good.url, True, _("It is in this capture."))
    if onward := next((row.redirect for row in rows if row.redirect and row.redirect != url), ""):
        return onward
    place = place_of(url)
    folders = folders_of(capture)
    lines = [line for folder in folders for line in read_log(folder, place) if place_of(line.url) == place]
    if lines:
        return Answer(url, False, reason_for(lines[-1].status, lines[-1].rule), lines[0].via)
    if rows:
        return Answer(url, False, reason_for(rows[-1].status, ""))
    if "scope" not in capture.crawl_settings:
        return Answer(url, False, _("The tool that made this capture did not fetch it, and left no crawl log."))
    decision = would_capture(Settings.from_json(capture.crawl_settings), url)
    unseen = _("The crawler found no link to it: it may be reached only by a script, a form or a page that was missed.")
    advice = _("It is in scope.") if decision.accepted else _("It is out of scope too: %s") % explain(decision.rule)
    return Answer(url, False, f"{unseen} {advice}")
