from django.apps import AppConfig


class QaConfig(AppConfig):
    name = "qa"

    def ready(self) -> None:
        import qa.receivers
        import qa.remedies.browser_engine
        import qa.visual.receivers  # noqa: F401 - connects them
