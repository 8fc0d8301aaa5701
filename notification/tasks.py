import logging
import threading

from celery import shared_task
from django.conf import settings

from core.jobs import enqueue_on_commit
from notification.contacts import discovery
from notification.incoming.imap import MailboxError, new_mail
from notification.incoming.intake import receive
from notification.outgoing import reminders, sender

log = logging.getLogger(__name__)

# A slow mail server must not take up every one of the worker's threads.
_sending, _reading = threading.Lock(), threading.Lock()


@shared_task
def send_notices() -> None:
    if _sending.acquire(blocking=False):
        try:
            has_more = sender.send_due()
        finally:
            _sending.release()
        if has_more:
            enqueue_on_commit(send_notices)


@shared_task
def queue_automatic_notices() -> None:
    reminders.queue_automatic()


@shared_task
def queue_reminders() -> None:
    reminders.queue_reminders()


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
    discovery.search_unsearched()
