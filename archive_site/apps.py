from django.apps import AppConfig


class ArchiveSiteConfig(AppConfig):
    name = "archive_site"

    def ready(self) -> None:
        import archive_site.celery
        import archive_site.joints  # noqa: F401 - connects its receiver
