import pytest

from acquisition.signals import captures_finished
from tests.acquisition.dispatching import workers  # noqa: F401


@pytest.fixture
def endings():
    """The states with which captures were announced."""
    heard = []

    def listen(captures, **_):
        heard.extend(capture.state for capture in captures)

    captures_finished.connect(listen)
    yield heard
    captures_finished.disconnect(listen)
