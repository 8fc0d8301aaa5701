from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class ArchiveSiteConfig(AppConfig):
    name = "archive_site"
    label = "project"  # the label archive_site belongs to the dashboard's tables

    def ready(self) -> None:
        import archive_site.celery  # noqa: F401 - sets the default Celery app

        autodiscover_modules("receivers")
