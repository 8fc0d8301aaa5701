import logging

from django.conf import settings

from core.jobs import periodic, repeat
from notification.contacts import discovery
from notification.incoming.imap import MailboxError, new_mail
from notification.incoming.intake import receive
from notification.outgoing import reminders, sender

log = logging.getLogger(__name__)


@periodic(seconds=10)
def send_notices() -> None:
    repeat(sender.send_due)


@periodic(seconds=30)
def queue_automatic_notices() -> None:
    reminders.queue_automatic()


@periodic(seconds=600)
def queue_reminders() -> None:
    reminders.queue_reminders()


@periodic(seconds=30)
def read_mailbox() -> None:
    if settings.IMAP_URL:
        try:
            for _name, mail in new_mail():
                receive(mail)
        except MailboxError as error:
            log.warning("%s", error)


@periodic(seconds=30)
def find_contacts() -> None:
    discovery.search_unsearched()
