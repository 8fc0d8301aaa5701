from collection.models import Collection


def add_notification(collection: Collection) -> None:
    pass
