from access.thumbnails import browser_jobs
from core.jobs import periodic, repeat
from crawler.browser.chromium import absence


@periodic(seconds=15, delays_stop=False)
def run_browser_jobs() -> None:
    """Do the waiting browser jobs. Only the scheduler runs this, so a command's own workers launch no browser."""
    if not absence():
        repeat(browser_jobs.do_next)
