import pytest

from tests.testweb.casebook import ADDRESSES
from tests.testweb.wire import NOT_FOUND, Server


@pytest.fixture
def serve():
    """Serves a dict of replies or handlers, by target, on three loopback addresses. The dict may be changed later."""
    servers = []

    def start(pages, **options):
        def answer(request):
            found = pages.get(request.target, pages.get("*", NOT_FOUND))
            return found(request) if callable(found) else found

        servers.append(Server(ADDRESSES, 0, answer, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
