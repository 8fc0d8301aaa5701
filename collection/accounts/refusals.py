"""Why someone is not let in. The messages are for that person."""

import logging

from django.http import HttpRequest

from collection.signals import sign_in_refused

log = logging.getLogger(__name__)


class RefusedError(Exception):
    status = 403

    def __init__(self, message: str, username: str = "") -> None:
        super().__init__(message)
        self.username = username  # if it is known who tried


class LockedOutError(RefusedError):
    status = 429


def report_refusal(request: HttpRequest, username: str, reason: str) -> None:
    log.warning("A sign-in by %r was refused: %r", username or "someone", reason)
    sign_in_refused.send(None, request=request, username=username, reason=reason)
