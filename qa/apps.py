from django.apps import AppConfig


class QaConfig(AppConfig):
    name = "qa"

    def ready(self) -> None:
        import qa.receivers  # noqa: F401 - connects them
