"""An embedded archive in the test's own process: a SQLite file in a data folder, and a replica beside it."""

import io
import shutil
import sqlite3
from contextlib import closing, contextmanager

from django.core.management import call_command
from django.db import connection

from archive_site import stores
from preservation.backups.bags import read_manifest
from preservation.backups.restore import restore_files, take_up_work


class Installation:
    def __init__(self, folder, settings):
        self.folder, self.live = folder, folder / "live"
        self.data, self.replica = self.live / "data", self.live / "replica"
        self.database = self.data / "gleanery.sqlite3"
        settings.DATA_DIR, settings.CAPTURES_DIR = self.data, self.data / "captures"
        configured = stores.configured(settings.CAPTURES_DIR, {stores.REPLICAS: str(self.replica)})
        settings.STORAGES = configured | {"staticfiles": settings.STORAGES["staticfiles"]}
        settings.CAPTURES_DIR.mkdir(parents=True)

    @contextmanager
    def connected(self):
        """Puts the file in the place of the tests' database, which is in memory."""
        connection.ensure_connection()
        in_memory, name = connection.connection, connection.settings_dict["NAME"]
        with closing(sqlite3.connect(self.database)) as file:
            in_memory.backup(file)
        connection.connection, connection.settings_dict["NAME"] = None, str(self.database)
        try:
            yield self
        finally:
            connection.close()
            connection.connection, connection.settings_dict["NAME"] = in_memory, name

    def keep_as_start(self):
        connection.close()
        shutil.copytree(self.live, self.folder / "start")

    def start_again(self):
        connection.close()
        shutil.rmtree(self.live)
        shutil.copytree(self.folder / "start", self.live)

    def back_up(self):
        shutil.rmtree(self.live / "backup", ignore_errors=True)
        call_command("backup", out=self.live / "backup", stdout=io.StringIO())

    def restore(self):
        """The data folder is lost, and the replica is not."""
        connection.close()
        shutil.rmtree(self.data)
        self.data.mkdir()
        checksums = read_manifest(self.live / "backup")
        assert not restore_files(self.live / "backup", checksums, lambda done: None)
        take_up_work(self.live / "backup", set(checksums))
