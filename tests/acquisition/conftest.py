import pytest

from acquisition.signals import capture_finished
from tests.acquisition.dispatching import workers  # noqa: F401


@pytest.fixture
def endings():
    """The states with which captures were announced."""
    heard = []

    def listen(capture, **_):
        heard.append(capture.state)

    capture_finished.connect(listen)
    yield heard
    capture_finished.disconnect(listen)
