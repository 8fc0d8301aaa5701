from celery import shared_task

# Each imports its work when it runs: that work queues these tasks, and is slow to load.


@shared_task
def build_packages() -> None:
    from preservation.packages.building import build_waiting

    build_waiting()


@shared_task
def tidy_packages() -> None:
    from preservation import page_maps
    from preservation.packages import orders

    orders.tidy()
    page_maps.discard_old()


@shared_task
def map_structures() -> None:
    from preservation import page_maps

    page_maps.map_waiting()
