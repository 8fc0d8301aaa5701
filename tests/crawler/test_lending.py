"""The queue for a lent pool. tests/acquisition/worker/test_crew.py renders pages through one."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler.browser.lending import BorrowedPool, Lender
from crawler.browser.pool import Pool
from crawler.statuses import Cancelled
from tests.support.needs import eventually


def borrow(pool):
    ours, theirs = multiprocessing.Pipe()
    threading.Thread(target=Lender(pool, ours).serve, daemon=True).start()
    return BorrowedPool([theirs]), theirs


def use(pool, cancel):
    with pool.slot(cancel):
        return True


def test_a_wait_can_be_cancelled_and_the_line_serves_again():
    pool, cancel = Pool(1), threading.Event()
    borrowed, _line = borrow(pool)
    with pool.slot(threading.Event()), ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(use, borrowed, cancel)
        eventually(lambda: pool._queue)
        cancel.set()
        assert isinstance(waiting.exception(30), Cancelled) and not pool._queue
    assert use(borrowed, threading.Event())


def test_a_borrower_that_is_gone_loses_its_slot():
    pool = Pool(1)
    borrowed, line = borrow(pool)
    with pytest.raises(Cancelled), borrowed.slot(threading.Event()):
        assert not pool._free
        line.close()
    eventually(lambda: pool._free == 1)
