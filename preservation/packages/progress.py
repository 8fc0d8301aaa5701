"""How far an export has come."""

from collections.abc import Callable

RESOURCE_WORK = 50_000  # describing a resource takes about as long as copying so many bytes


class Progress:
    """Work is counted in bytes. `report` is told the percentage at every step, and may raise to stop the export."""

    def __init__(self, report: Callable[[int], None] = lambda percent: None) -> None:
        self._report, self._done, self.total = report, 0, 0

    def advance(self, work: int = 0) -> None:
        self._done += work
        self._report(min(100 * self._done // max(self.total, 1), 99))

    def described(self) -> None:
        self.advance(RESOURCE_WORK)
