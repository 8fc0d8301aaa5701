from django.apps import AppConfig


class CollectionConfig(AppConfig):
    name = "collection"  # a folder named `collections` would hide the standard library's
    label = "collections"

    def ready(self) -> None:
        import collection.nominators  # noqa: F401
