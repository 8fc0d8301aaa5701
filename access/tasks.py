from access.thumbnails import browser_jobs
from core.jobs import periodic, repeat
from crawler.browser.chromium import absence


@periodic(seconds=15, delays_stop=False)
def run_browser_jobs() -> None:
    """Only the scheduler asks for this, so a command that starts workers of its own never launches a browser for it."""
    if not absence():
        repeat(browser_jobs.do_next)
