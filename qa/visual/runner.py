"""Making a capture's visual check."""

from collections.abc import Iterable, Iterator

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.replay.misses import record_miss
from access.thumbnails import browser_jobs
from access.thumbnails.images import page_of
from acquisition.content import may_be_rendered, rendering_of
from acquisition.models import Capture, Resource
from core.text import printable
from crawler.browser.chromium import absence
from crawler.content.renderings import FURTHER_VIEWS
from crawler.log import read_log
from qa.checks.findings import set_late_finding
from qa.checks.runner import ask_for_checks, sampled_pages
from qa.models import Code, ReplayedPage, VisualCheck
from qa.models.visual import POOR_PICTURE, POOR_TEXT
from qa.rules.base import Seen, serious_if, some
from qa.templatetags.quality import percent

MAX_PAGES = 16
MAX_FAILURES = 200  # that are noted for one page
ALL_WORDS = 0.95
MOSTLY_LOST = 0.5  # a front page that matches less than this in picture and in text is a serious finding


def ask_for_check(capture: Capture) -> None:
    """Ask for a visual check that someone is waiting for, so that it goes ahead of the rest."""
    if capture.state != Capture.State.FINISHED:
        raise ValidationError(_("Only a finished capture can be replayed."))
    if missing := absence():
        raise ValidationError(missing)
    browser_jobs.ask_for(VisualCheck, [capture.pk], is_wanted=True)


def make(check: VisualCheck) -> None:
    capture = check.capture
    wanted = _pages_of(capture)
    results = list(_replayed(check, wanted))
    # On a busy machine a page may have been looked at too soon, so a bad result counts only if it comes twice.
    doubted = [index for index, (page, _misses) in enumerate(results) if page.is_poor or not page.was_shown]
    for index, again in zip(doubted, list(_replayed(check, [wanted[index] for index in doubted])), strict=True):
        results[index] = again if again[0].was_shown else results[index]
    pages = [page for page, _misses in results]
    with transaction.atomic():
        if not browser_jobs.finish(check):
            return
        if _unanswered(pages) != _unanswered(check.pages.defer("picture", "difference")):
            ask_for_checks([capture], with_replay=False)  # they count what was missed
        check.pages.all().delete()
        ReplayedPage.objects.bulk_create(pages)
        set_late_finding(capture, Code.REPLAY_DIFFERS, _finding(capture, pages, any(misses for _, misses in results)))
        earlier = ReplayedPage.objects.filter(visual_check__capture__site=capture.site_id, visual_check__lt=check.pk)
        poor = Q(picture_match__lt=POOR_PICTURE) | Q(text_match__lt=POOR_TEXT)
        earlier.filter(picture__isnull=False).exclude(poor).update(picture=None, difference=None)
    for page, misses in results:
        for url in misses:
            record_miss(capture.pk, url, page.url)


def _unanswered(pages: Iterable[ReplayedPage]) -> set[tuple[object, ...]]:
    return {
        (page.url, page.is_poor, each["method"], each["url"])
        for page in pages
        for each in page.failed_requests
        if not each["status"]
    }


def _pages_of(capture: Capture) -> list[Resource]:
    """Return the entry page, the pages that have a screenshot, and those that a reviewer is shown."""
    logged = read_log(capture.folder, "screenshot") if may_be_rendered(capture) else ()
    pictured = [line.url for line in logged if "screenshot" in line.annotations]
    urls = list(dict.fromkeys([capture.entry_url, *pictured, *sampled_pages(capture)]))[:MAX_PAGES]
    return [page for url in urls if (page := page_of(capture, url)) and "html" in page.mime]


def _replayed(check: VisualCheck, pages: list[Resource]) -> Iterator[tuple[ReplayedPage, list[str]]]:
    """Replay the pages, and yield each result, unsaved, with the URLs that a patch could fetch for it."""
    from access.thumbnails.browser_replay import replays  # these two load much that few processes need
    from qa.visual import similarity

    for page, shown in replays(check.capture, pages):
        row = ReplayedPage(visual_check=check, url=page.url, was_shown=bool(shown))
        if not shown:
            yield row, []
            continue
        failures = list(shown.failures)[:MAX_FAILURES]
        row.failed_requests = [
            {"url": printable(each.url), "method": each.method, "status": each.status} for each in failures
        ]
        row.picture = similarity.reduced(shown.picture)
        if may_be_rendered(check.capture) and (then := rendering_of(page)):
            row.text_match = similarity.text_match(then.text.partition(FURTHER_VIEWS)[0], shown.text)
            if then.picture:
                row.picture_match, row.difference = similarity.picture_match(then.picture, shown.picture)
        yield row, [each.url for each in failures if each.method == "GET" and not 400 <= each.status < 429]


def _finding(capture: Capture, pages: list[ReplayedPage], can_be_patched: bool) -> Seen | None:
    poor = [page for page in pages if page.is_poor and not _lacks_nothing(page)]
    if not poor:
        return None
    front = next((page for page in poor if page.url == capture.entry_url), None)
    is_lost = front and all(each < MOSTLY_LOST for each in (front.picture_match, front.text_match) if each is not None)
    if front and len(poor) == 1:
        summary = _("In replay, the front page differs from what the browser showed at capture.")
    else:
        summary = ngettext(
            "In replay, %(poor)d of %(all)d pages differs from what the browser showed at capture.",
            "In replay, %(poor)d of %(all)d pages differ from what the browser showed at capture.",
            len(poor),
        ) % {"poor": len(poor), "all": len(pages)}
    return Seen(serious_if(is_lost), summary, some(map(_line, poor)), "patch" if can_be_patched else "refer")


def _lacks_nothing(page: ReplayedPage) -> bool:
    """Spot a page that has all its words and files. A film, a slide show or a consent can still change its looks."""
    return not page.failed_requests and (page.text_match or 0) >= ALL_WORDS


def _line(page: ReplayedPage) -> str:
    matches = ((_("the picture matches by %s"), page.picture_match), (_("the text matches by %s"), page.text_match))
    parts = [text % percent(match) for text, match in matches if match is not None]
    if count := len(page.failed_requests):
        parts.append(ngettext("%d request failed", "%d requests failed", count) % count)
    return f"{page.url}: {', '.join(parts)}"
