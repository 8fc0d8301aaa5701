from celery import shared_task

from collection.seedlists import uploads
from collection.sites import seeds


@shared_task
def follow_seed_dates() -> None:
    seeds.follow_dates()


@shared_task
def discard_old_lists() -> None:
    uploads.discard_old()
