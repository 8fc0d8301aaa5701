from acquisition.pulls import downloads, runner
from core.jobs import periodic


@periodic(seconds=60)
def run_pulls() -> None:
    runner.run_due_pulls()
    downloads.discard_old_downloads()
