from celery import shared_task

from qa import checking


@shared_task
def check_captures() -> None:
    checking.check_waiting()


@shared_task
def find_unchecked_captures() -> None:
    checking.find_unchecked()
