"""A real SMTP server on loopback, through which the application's mail goes."""

import email
import email.policy

import pytest
from aiosmtpd.controller import Controller

from tests.support.servers import free_port


class Mailbox(list):
    refused = ()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def mailbox(settings):
    """The messages that have arrived."""
    server = Controller(Mailbox(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    settings.MAIL_IS_SENT, settings.EMAIL_BACKEND = True, "core.mail_backend.SmtpBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    server.start()
    yield server.handler
    server.stop()
