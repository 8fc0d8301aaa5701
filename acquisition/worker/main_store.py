"""Opening a file in the main store from a capture's thread or process, neither of which has the database."""

from typing import IO

from django.core.files.storage import storages

ALIAS = "main"  # in settings.STORAGES, unless the main store is the data folder


def open_in_main_store(name: str) -> IO[bytes]:
    return storages[ALIAS].open(name)
