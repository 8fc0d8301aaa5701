from core.jobs import periodic
from dashboard.reports import mail, tallies


@periodic(seconds=300)
def take_tallies() -> None:
    tallies.take_tallies()


@periodic(seconds=300)
def mail_reports() -> None:
    mail.queue_due()
    mail.send_waiting()
