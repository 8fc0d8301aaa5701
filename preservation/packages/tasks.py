from core.jobs import drain, periodic
from preservation.packages import builder, orders
from preservation.structure import page_maps


@periodic(seconds=60)
def build_packages() -> None:
    drain(builder.next_package, builder.build)


@periodic(seconds=900)
def tidy_packages() -> None:
    orders.tidy()
    page_maps.discard_old()


@periodic(seconds=60)
def map_structures() -> None:
    page_maps.map_waiting()
