import os
import tempfile
from pathlib import Path

import pytest

from archive_site import services
from core import mail_oauth
from core.mail_oauth_settings import read_settings
from tests.notification.connections.provider import USER, mail_provider


@pytest.fixture(scope="package")
def running_provider(certificates):
    with tempfile.TemporaryDirectory(prefix="gleanery-provider-") as folder:
        os.chmod(folder, 0o755)  # Dovecot gives up being root
        with mail_provider(certificates, Path(folder)) as provider:
            yield provider


@pytest.fixture
def send_through(settings):
    def use(url):
        for name, value in ({"EMAIL_USE_TLS": False, "EMAIL_USE_SSL": False} | services.mail_server(url)).items():
            setattr(settings, name, value)

    return use


@pytest.fixture
def provider(running_provider, certificates, settings, send_through, tmp_path, monkeypatch):
    """The archive is set up for it as for Microsoft 365, with a client's secret."""
    monkeypatch.setattr("notification.outgoing.sender.RUN_SECONDS", 3600)
    running_provider.tokens.reset()
    running_provider.post.delivered.clear()
    running_provider.post.replies.clear()
    running_provider.imap.empty()
    mail_oauth.forget_tokens()
    settings.DATA_DIR = tmp_path
    (tmp_path / "secret-key").touch()
    settings.CA_FILE = certificates.authority
    settings.MAIL_OAUTH = read_settings(running_provider.variables())
    settings.MAIL_IS_SENT = True
    settings.DEFAULT_FROM_EMAIL = settings.CONTACT = USER
    settings.IMAP_URL = running_provider.url("imaps")
    send_through(running_provider.url("smtp+tls"))
    return running_provider
