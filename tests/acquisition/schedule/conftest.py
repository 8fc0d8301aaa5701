from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from acquisition.captures import blockers
from acquisition.schedule.tasks import run_schedule


class Clock:
    """It stands still until it is moved."""

    def __init__(self, traveller):
        self.set = traveller.move_to

    @property
    def now(self):
        return datetime.now(UTC)

    def pass_time(self, **length):
        self.set(datetime.now(UTC) + timedelta(**length))

    def run(self, **length):
        """Let time pass, and then have the scheduler look."""
        self.pass_time(**length)
        run_schedule()


@pytest.fixture
def clock():
    """At half past nine on Monday 19 October 2026."""
    with time_machine.travel(datetime(2026, 10, 19, 9, 30, tzinfo=UTC), tick=False) as traveller:
        yield Clock(traveller)


@pytest.fixture
def forbidden(monkeypatch):
    """{site id: reason} for a veto to give."""
    reasons = {}
    monkeypatch.setattr(blockers, "_VETOES", [])
    blockers.register(lambda ids: {pk: reasons[pk] for pk in ids if pk in reasons})
    return reasons
