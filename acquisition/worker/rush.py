"""When many captures start together, as on an election day, their plain fetching gets the processor first."""

import time

from crawler.browser import pool

STARTS_AT, ENDS_BELOW = 100, 25  # captures that are fetching
MAX_SECONDS = 600  # a worker that is always busy must still render


class Rush:
    def __init__(self) -> None:
        self._since: float | None = None

    def note(self, fetching: int) -> None:
        """Hold or release the browsers, given how many captures are fetching."""
        if fetching < ENDS_BELOW:
            self._since = None
        elif fetching >= STARTS_AT and self._since is None:
            self._since = time.monotonic()
        pool.for_captures().hold(self._since is not None and time.monotonic() - self._since < MAX_SECONDS)
