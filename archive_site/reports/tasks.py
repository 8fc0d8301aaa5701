from celery import shared_task

from archive_site.reports import mailing, tallies


@shared_task
def take_tallies() -> None:
    tallies.take_tallies()


@shared_task
def mail_reports() -> None:
    mailing.queue_due()
    mailing.send_waiting()
