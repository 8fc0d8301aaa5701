from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AccessConfig(AppConfig):
    name = "access"

    def ready(self) -> None:
        import access.receivers
        from access.policy.merge_guard import opening_nothing
        from collection.sites import merge

        merge.guards.append(opening_nothing)
        post_migrate.connect(access.receivers.follow_migrations, sender=self)
