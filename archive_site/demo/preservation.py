from collection.models import Collection


def add_preservation(collection: Collection) -> None:
    pass
