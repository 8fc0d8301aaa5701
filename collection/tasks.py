from celery import shared_task

from collection import site_seeds


@shared_task
def follow_seed_dates() -> None:
    site_seeds.follow_dates()
