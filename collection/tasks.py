from collection.accounts import groups, sessions
from collection.audit import floods
from collection.background import queue, runs
from collection.seedlists import uploads
from collection.sites import seeds
from core.jobs import periodic


@periodic(seconds=600)
def follow_seed_dates() -> None:
    seeds.follow_dates()


@periodic(seconds=3600)
def discard_old_lists() -> None:
    uploads.discard_old()
    queue.discard_old()


@periodic(seconds=60)
def run_tasks() -> None:
    runs.attempt_waiting()


@periodic(seconds=3600)
def record_audit_overflows() -> None:
    floods.record_overflows()


@periodic(seconds=3600)
def lapse_group_roles() -> None:
    groups.lapse_unconfirmed()


@periodic(seconds=3600)
def discard_expired_sessions() -> None:
    sessions.discard_expired()
