from collection.seedlists import uploads
from collection.sites import seeds
from core.jobs import periodic


@periodic(seconds=600)
def follow_seed_dates() -> None:
    seeds.follow_dates()


@periodic(seconds=3600)
def discard_old_lists() -> None:
    uploads.discard_old()
