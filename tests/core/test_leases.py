import threading
from datetime import timedelta

import pytest
import time_machine
from django.db import Error, connection
from django.utils import timezone

from appraisal.models import Source
from core.leases import Lease, LeaseLostError, RetryPolicy, is_database_trouble, same_attempt

LEASE = Lease(timedelta(minutes=10))


def minutes_later(count):
    return time_machine.travel(timezone.now() + timedelta(minutes=count))


@pytest.mark.both_databases
def test_a_lease_holds_while_it_is_renewed_and_a_stalled_worker_writes_nothing(collection):
    first, rows = Source.objects.create(collection=collection), Source.objects.all()
    rival = rows.get()
    assert LEASE.claim_attempt(rows, first) and not LEASE.claim_attempt(rows, rival)
    with minutes_later(9):
        LEASE.heartbeat(same_attempt(first), seconds=0)()
    with minutes_later(18):
        assert not LEASE.claim_attempt(rows, rows.get())
    with minutes_later(20):
        second = LEASE.expired(rows).get()
        assert LEASE.claim_attempt(rows, second)
    for write in (LEASE.renew, LEASE.finish):
        with pytest.raises(LeaseLostError):
            write(same_attempt(first), name="stalled")
    LEASE.finish(same_attempt(second), name="done")
    assert LEASE.free(rows).get().name == "done"


def test_pauses_double_until_the_last_try():
    policy = RetryPolicy(max_tries=4, first_pause=timedelta(seconds=10))
    assert [policy.pause_after(number).seconds for number in (1, 2, 3, 4)] == [10, 20, 40, 0]
    assert policy.allows(4) and not policy.allows(5)


@pytest.mark.django_db(transaction=True)
def test_a_lease_is_kept_while_long_work_runs(collection, monkeypatch):
    Source.objects.create(collection=collection)
    lease, rows = Lease(timedelta(seconds=0.1)), Source.objects.all()
    lease.claim(rows)
    claimed_until = rows.get().lease_until
    renewed, postpone = threading.Event(), Lease.postpone
    monkeypatch.setattr(Lease, "postpone", lambda *args: postpone(*args) and renewed.set())
    with lease.kept(rows):
        assert renewed.wait(60)
    assert rows.get().lease_until > claimed_until


@pytest.mark.both_databases
@pytest.mark.django_db(transaction=True)
def test_a_stalled_worker_loses_its_locks_with_its_lease(collection):
    source = Source.objects.create(collection=collection)
    if connection.vendor != "postgresql":
        return  # SQLite's lock belongs to the process

    def take_over():
        Source.objects.update(name="rival")
        connection.close()

    def stall():
        with Lease(timedelta(seconds=0.2)).atomic():
            Source.objects.update(name="stalled")
            rival = threading.Thread(target=take_over)
            rival.start()
            rival.join(60)
            Source.objects.update(name="woken")

    with pytest.raises(Error) as raised:
        stall()
    source.refresh_from_db()
    assert is_database_trouble(raised.value) and source.name == "rival"
