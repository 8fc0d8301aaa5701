from django.apps import AppConfig


class QaConfig(AppConfig):
    name = "qa"

    def ready(self) -> None:
        import qa.receivers
        import qa.visual.receivers
        import qa.visual.switching  # noqa: F401
