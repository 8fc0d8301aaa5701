from celery import shared_task

# Each imports its work when it runs: that work queues these tasks, and is slow to load.


@shared_task
def build_packages() -> None:
    from preservation.packages.builder import build_waiting

    build_waiting()


@shared_task
def tidy_packages() -> None:
    from preservation.packages import orders
    from preservation.structure import page_maps

    orders.tidy()
    page_maps.discard_old()


@shared_task
def map_structures() -> None:
    from preservation.structure import page_maps

    page_maps.map_waiting()
