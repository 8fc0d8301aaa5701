from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AccessConfig(AppConfig):
    name = "access"

    def ready(self) -> None:
        import access.receivers
        from access.policy.merge_guard import opening_nothing
        from access.policy.move_guard import keeping_the_policy, withholding_what_would_open
        from collection.sites import merge, moves

        merge.guards.append(opening_nothing)
        merge.join_guards.append(withholding_what_would_open)
        moves.guards.append(keeping_the_policy)
        post_migrate.connect(access.receivers.follow_migrations, sender=self)
