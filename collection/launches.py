"""The days on which a collection, or one of its producer types, came out of the dark. access.launching calls this."""

from datetime import datetime

from collection.models import Collection, ProducerType


def set_launched(collection: Collection, producer_type: ProducerType | None, when: datetime | None) -> None:
    """Taking a whole collection dark takes its producer types with it."""
    if producer_type:
        producer_type.launched_at = when
        producer_type.save(update_fields=["launched_at"])
        return
    collection.launched_at = when
    collection.save(update_fields=["launched_at"])
    if not when:
        collection.producer_types.update(launched_at=None)
