import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler.capture import cpu_turns
from crawler.capture.cpu_turns import computing


def test_one_thread_takes_over_a_turn_that_sticks_and_the_rest_stay_in_line(monkeypatch):
    monkeypatch.setattr(cpu_turns, "MAX_WAIT", 0.05)
    has_turn, done = threading.Event(), threading.Event()

    def take_over():
        with computing():
            has_turn.set()
            done.wait(60)

    with ThreadPoolExecutor(2) as threads:
        with computing():
            threads.submit(take_over)
            assert has_turn.wait(60)
        monkeypatch.setattr(cpu_turns, "MAX_WAIT", 60)
        has_turn.clear()
        third = threads.submit(take_over)
        with pytest.raises(TimeoutError):
            third.result(0.1)
        assert not has_turn.is_set()
        done.set()
    assert has_turn.is_set() and not cpu_turns._turn.locked()
