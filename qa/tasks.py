from core.jobs import periodic, stopping
from qa.checks import runner

SPACING_SECONDS = 2  # the queries of a run cost as much as the checks of three small captures


@periodic(seconds=30)
def check_captures() -> None:
    runner.check_waiting()
    stopping.wait(SPACING_SECONDS)  # so that captures that end one by one are checked together


@periodic(seconds=3600)
def find_unchecked_captures() -> None:
    runner.find_unchecked()
