from django.apps import AppConfig


class CollectionConfig(AppConfig):
    name = "collection"  # a folder named `collections` would hide the standard library's
    label = "collections"
