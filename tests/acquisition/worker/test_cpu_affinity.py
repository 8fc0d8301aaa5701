import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from acquisition.worker.cpu_affinity import CROWD, Cores


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux ties threads to cores")
def test_only_a_crowd_is_kept_to_one_core():
    def cores_allowed():
        cores = Cores()
        return [cores.expect(threads) or os.sched_getaffinity(0) for threads in (1, CROWD, 1)]

    with ThreadPoolExecutor(1) as thread:
        few, crowd, few_again = thread.submit(cores_allowed).result()
    assert len(crowd) == 1 and few == few_again == os.sched_getaffinity(0)
