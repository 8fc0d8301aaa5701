from django.apps import AppConfig


class ResearchConfig(AppConfig):
    name = "research"

    def ready(self) -> None:
        import research.changes.receivers
        import research.datasets.receivers  # noqa: F401 - connects them
