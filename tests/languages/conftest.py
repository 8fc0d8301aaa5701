import pytest
from django.test import Client

from tests.notification.conftest import opt_out, post  # noqa: F401


@pytest.fixture
def french(db):
    return Client(headers={"host": "localhost:8000", "accept-language": "fr-CA,fr;q=0.9,en;q=0.5"})


@pytest.fixture
def french_replay(db):
    return Client(headers={"host": "127.0.0.1:8000", "accept-language": "fr", "accept": "text/html"})


@pytest.fixture
def added(settings, tmp_path):
    """The folder for a library's own files."""
    settings.LANGUAGES_DIR = tmp_path / "languages"
    settings.LANGUAGES_DIR.mkdir()
    return settings.LANGUAGES_DIR
