import pytest

from access.policy.permissions import set_policy
from tests.notification import servers


@pytest.fixture
def post(settings, monkeypatch):
    """A real SMTP server, through which the archive's mail goes."""
    monkeypatch.setattr("notification.outgoing.sender.RUN_SECONDS", 3600)  # one run sends all, however busy the machine
    office = servers.PostOffice().start()
    settings.MAIL_IS_SENT, settings.EMAIL_BACKEND = True, "core.mail_backend.SmtpBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", office.port
    settings.DEFAULT_FROM_EMAIL = "archive@library.example"
    yield office
    office.stop()


@pytest.fixture
def imap(settings):
    with servers.dovecot() as server:
        settings.IMAP_URL = server.url
        yield server


@pytest.fixture
def opt_out(collection):
    set_policy(collection, None, "opt-out")
    return collection
