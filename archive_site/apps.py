from django.apps import AppConfig


class ArchiveSiteConfig(AppConfig):
    name = "archive_site"

    def ready(self) -> None:
        import archive_site.celery  # noqa: F401 - every process that queues a task needs the app
