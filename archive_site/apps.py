from django.apps import AppConfig


class ArchiveSiteConfig(AppConfig):
    name = "archive_site"
    label = "project"  # the label archive_site belongs to the dashboard's tables

    def ready(self) -> None:
        import archive_site.celery  # noqa: F401 - sets the default Celery app
