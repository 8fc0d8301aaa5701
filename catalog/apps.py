from django.apps import AppConfig
from django.db.models.signals import post_migrate


class CatalogConfig(AppConfig):
    name = "catalog"

    def ready(self) -> None:
        import catalog.fulltext.receivers  # noqa: F401 - connects them
        from catalog.fulltext import index

        post_migrate.connect(index.create, sender=self)
