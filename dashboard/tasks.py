from celery import shared_task

from dashboard.reports import mail, tallies


@shared_task
def take_tallies() -> None:
    tallies.take_tallies()


@shared_task
def mail_reports() -> None:
    mail.queue_due()
    mail.send_waiting()
