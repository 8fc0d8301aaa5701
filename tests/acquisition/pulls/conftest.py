import pytest

from tests.acquisition.pulls.wasapi import PASSWORD, Wasapi


@pytest.fixture
def server(collection, monkeypatch):
    monkeypatch.setenv("GLEANERY_PULL_PASSWORD", PASSWORD)
    monkeypatch.setattr("acquisition.pulls.server.FIRST_PAUSE_SECONDS", 0)
    with Wasapi() as running:
        yield running
