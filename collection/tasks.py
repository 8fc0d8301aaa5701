from celery import shared_task

from collection import site_seeds
from collection.seedlists import uploads


@shared_task
def follow_seed_dates() -> None:
    site_seeds.follow_dates()


@shared_task
def discard_old_lists() -> None:
    uploads.discard_old()
