from ipaddress import ip_network

import pytest

from tests.access.scene import Scene


@pytest.fixture(autouse=True)
def reading_room(settings):
    settings.READING_ROOM, settings.TRUSTED_PROXIES = [ip_network("192.0.2.0/24")], [ip_network("10.0.0.1")]


@pytest.fixture
def scene(collection, cast):
    return Scene(collection, cast)
