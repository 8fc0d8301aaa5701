import logging
import threading

from celery import shared_task
from django.conf import settings

from collection.nudges import nudge
from notification import finding, following, sending
from notification.mail.imap import MailboxError, new_mail
from notification.mail.receiving import receive

log = logging.getLogger(__name__)

# A slow mail server must not take up every one of the worker's threads.
_sending, _reading = threading.Lock(), threading.Lock()


@shared_task
def send_notices() -> None:
    if _sending.acquire(blocking=False):
        try:
            has_more = sending.send_due()
        finally:
            _sending.release()
        if has_more:
            nudge(send_notices)


@shared_task
def queue_automatic_notices() -> None:
    following.queue_automatic()


@shared_task
def queue_reminders() -> None:
    following.queue_reminders()


@shared_task
def read_mailbox() -> None:
    if settings.IMAP_URL and _reading.acquire(blocking=False):
        try:
            for _name, mail in new_mail():
                receive(mail)
        except MailboxError as error:
            log.warning("%s", error)
        finally:
            _reading.release()


@shared_task
def find_contacts() -> None:
    finding.search_unsearched()
