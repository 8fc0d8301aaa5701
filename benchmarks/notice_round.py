"""A round of 3,000 sites, with the worker killed halfway.

    python benchmarks/notice_round.py [--sites 3000]

Mail goes to a server on loopback, with the rate limit lifted. Needs the test extras. Exits with 1 if a message is
repeated or lost, or if the one whose fate is unknown is not named.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.notification.crash import round_with_a_crash, standing
from tests.notification.servers import PostOffice
from tests.support.archive import Archive


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sites", type=int, default=3000)
    count, post, began = parser.parse_args().sites, PostOffice().start(), time.monotonic()
    try:
        with tempfile.TemporaryDirectory() as folder, Archive(Path(folder)) as archive:
            written = round_with_a_crash(archive, post, count, seconds=900)
            unknown, sent, noticed = standing(archive)
    finally:
        post.stop()
    twice, seconds = sum(times > 1 for times in written.values()), time.monotonic() - began
    print(f"{len(written):,} of {count:,} owners got a message, {twice} of them twice, in {seconds:.0f} s.")
    print(f"Recorded as sent: {sent:,}. Sites with notice: {noticed:,}. Fate unknown: {', '.join(unknown) or 'none'}.")
    is_named = unknown == [post.recipients[count // 2 - 1]]
    return int(bool(twice) or len(written) != count or not is_named or not sent == noticed == count - 1)


if __name__ == "__main__":
    sys.exit(main())
