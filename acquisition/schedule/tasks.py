from acquisition.schedule import sweeps
from core.jobs import periodic


@periodic(seconds=4)
def run_schedule() -> None:
    sweeps.run_schedule()


@periodic(seconds=30)
def review_holds() -> None:
    sweeps.review_holds()
