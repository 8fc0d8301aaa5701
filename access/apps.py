from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AccessConfig(AppConfig):
    name = "access"

    def ready(self) -> None:
        import access.pictures.receivers
        import access.receivers
        from access.merging import opening_nothing
        from collection import merging

        merging.guards.append(opening_nothing)
        post_migrate.connect(access.receivers.follow_migrations, sender=self)
