from django.apps import AppConfig


class AccessConfig(AppConfig):
    name = "access"

    def ready(self) -> None:
        import access.pictures.receivers
        import access.receivers  # noqa: F401 - connects them
