from django.apps import AppConfig
from django.db.models.signals import pre_migrate


class PreservationConfig(AppConfig):
    name = "preservation"

    def ready(self) -> None:
        from preservation.backups.upgrades import back_up_before_migrating

        pre_migrate.connect(back_up_before_migrating, sender=self)
