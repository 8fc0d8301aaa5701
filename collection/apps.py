from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class CollectionConfig(AppConfig):
    name = "collection"  # a folder named `collections` would hide the standard library's
    label = "collections"

    def ready(self) -> None:
        import collection.nominations.news  # noqa: F401
        from core.db import sqlite_stats, triggers

        pre_migrate.connect(triggers.remove, sender=self)
        post_migrate.connect(triggers.install, sender=self)
        post_migrate.connect(sqlite_stats.install, sender=self)
