"""Creating and launching collections."""

from django.db import transaction
from django.utils import timezone

from collection.buckets import add_standard_buckets
from collection.models import Collection
from collection.setups import apply_setup, load_template


@transaction.atomic
def create_collection(
    slug: str, title: str = "", *, template: str = "blank", policy: str = Collection.Policy.OPEN, description: str = ""
) -> Collection:
    """Raises ValidationError for a short name that is malformed or taken."""
    spaced = slug.replace("-", " ").replace("_", " ")
    title = title or spaced[:1].upper() + spaced[1:]
    collection = Collection(slug=slug, title=title, policy=policy, description=description)
    collection.full_clean()
    collection.save()
    add_standard_buckets(collection)
    apply_setup(collection, load_template(template))
    return collection


def launch(collection: Collection) -> None:
    """Until now the public could not see the collection, nor any of its records."""
    if not collection.launched_at:
        collection.launched_at = timezone.now()
        collection.save(update_fields=["launched_at", "updated_at"])
