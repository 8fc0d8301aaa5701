from django.conf import settings

from acquisition.captures import deletion, trial_captures
from acquisition.imports.importer import run_waiting_imports
from acquisition.index import indexer
from acquisition.patches.indexer import index_waiting
from acquisition.worker import claims, dispatcher, file_politeness, gates
from acquisition.worker.shared_cache import shared_cache
from core.jobs import job, periodic


@job
def wake_dispatcher() -> None:
    """Save the dispatcher a second's wait. It runs the captures, because they outlive any message."""
    dispatcher.wake.set()


@periodic(seconds=30)
def index_captures() -> None:
    indexer.index_waiting()


@periodic(seconds=30)
def take_back_captures() -> None:
    """Take captures back from dead workers. Crawl workers do this too, but none of them may be left."""
    if claims.take_back_lapsed():
        index_captures()


@periodic(seconds=300)
def trim_shared_cache() -> None:
    shared_cache().trim()


@periodic(seconds=3600)
def tidy_gates() -> None:
    file_politeness.tidy(settings.DATA_DIR / gates.FOLDER_NAME)


@periodic(seconds=3600)
def discard_forgotten_tests() -> None:
    trial_captures.discard_forgotten_tests()


@periodic(seconds=30)
def index_patches() -> None:
    index_waiting()


@periodic(seconds=3600)
def purge_deleted_captures() -> None:
    deletion.purge_expired()


@periodic(seconds=60)
def run_imports() -> None:
    run_waiting_imports()
