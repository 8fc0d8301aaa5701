from collection.models import Collection


def add_qa(collection: Collection) -> None:
    pass
