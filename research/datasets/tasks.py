from core.jobs import drain, periodic
from research.datasets import builder, orders, picture


@periodic(seconds=60)
def build_datasets() -> None:
    drain(builder.next_dataset, builder.build)


@periodic(seconds=900)
def tidy_datasets() -> None:
    orders.tidy()


@periodic(seconds=60, exclusive=True)
def draw_links() -> None:
    drain(picture.next_due, picture.redraw)
