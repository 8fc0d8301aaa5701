from celery import shared_task

from qa.checks import runner

SPACING_SECONDS = 2  # the queries of a run cost as much as the checks of three small captures


@shared_task
def check_captures() -> None:
    runner.check_waiting(SPACING_SECONDS)


@shared_task
def find_unchecked_captures() -> None:
    runner.find_unchecked()
