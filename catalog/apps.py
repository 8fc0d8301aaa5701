from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class CatalogConfig(AppConfig):
    name = "catalog"

    def ready(self) -> None:
        from catalog.fulltext import receivers
        from catalog.fulltext.index import triggers

        pre_migrate.connect(triggers.remove, sender=self)
        post_migrate.connect(receivers.follow_migrations, sender=self)
