from django.apps import AppConfig


class AcquisitionConfig(AppConfig):
    name = "acquisition"

    def ready(self) -> None:
        import acquisition.receivers  # noqa: F401
