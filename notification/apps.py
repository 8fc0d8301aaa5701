from django.apps import AppConfig


class NotificationConfig(AppConfig):
    name = "notification"

    def ready(self) -> None:
        import notification.receivers  # noqa: F401 - connects them
