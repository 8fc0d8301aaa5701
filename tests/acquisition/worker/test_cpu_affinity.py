import os
import subprocess
import sys

import pytest

PROGRAM = """
import os, threading
from acquisition.worker.cpu_affinity import CROWD, Core
earlier = threading.Thread(target=threading.Event().wait, daemon=True)
earlier.start()
core = Core(1)
print([core.expect(threads) or sorted(os.sched_getaffinity(earlier.native_id)) for threads in (1, CROWD, 1)])
"""


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux ties threads to cores")
def test_only_a_crowd_is_kept_to_one_core():
    cores = sorted(os.sched_getaffinity(0))
    printed = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == str([cores, [cores[1 % len(cores)]], cores])
