from collection.models.buckets import Bucket
from collection.models.collections import Collection
from collection.models.events import Event
from collection.models.fields import Field, FieldValue, ProducerType, Term, Vocabulary
from collection.models.nominations import Nomination
from collection.models.people import ApiToken, Role
from collection.models.producers import Contact, Producer
from collection.models.sites import Seed, Site

__all__ = [
    "ApiToken",
    "Bucket",
    "Collection",
    "Contact",
    "Event",
    "Field",
    "FieldValue",
    "Nomination",
    "Producer",
    "ProducerType",
    "Role",
    "Seed",
    "Site",
    "Term",
    "Vocabulary",
]
