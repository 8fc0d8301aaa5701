from collection.models import Collection


def add_appraisal(collection: Collection) -> None:
    pass
