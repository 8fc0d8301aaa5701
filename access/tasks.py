from access.policy import late_lists
from access.thumbnails import browser_jobs, images
from acquisition.index.revisits import review
from acquisition.models import Reference
from core.jobs import periodic, repeat
from crawler.browser.chromium import absence


@periodic(seconds=15, delays_stop=False)
def run_browser_jobs() -> None:
    """Do the waiting browser jobs. Only the scheduler runs this, so a command's own workers launch no browser."""
    repeat(images.make_next_without_browser if absence() else browser_jobs.do_next)


@periodic(seconds=86400)
def review_revisits() -> None:
    """Link the revisits whose originals have opened with no news, as at the end of an embargo."""
    review(Reference.objects.filter(resource__is_orphan=True))


@periodic(seconds=60)
def sort_captures() -> None:
    late_lists.follow_old_lists()
    repeat(late_lists.sort_next)
