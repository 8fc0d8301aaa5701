from celery import shared_task

from access.thumbnails import browser_jobs


@shared_task
def start_chores() -> None:
    """Only the scheduler asks for this, so a command that starts workers of its own never launches a browser for it."""
    browser_jobs.start()
