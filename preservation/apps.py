from django.apps import AppConfig
from django.db.models.signals import pre_migrate


class PreservationConfig(AppConfig):
    name = "preservation"

    def ready(self) -> None:
        import preservation.receivers  # noqa: F401 - importing connects them
        from preservation.backups.upgrades import back_up_before_migrating

        pre_migrate.connect(back_up_before_migrating, sender=self)
