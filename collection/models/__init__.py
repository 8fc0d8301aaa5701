from collection.models.collections import Collection
from collection.models.fields import Field, FieldValue, ProducerType, Term, Vocabulary
from collection.models.people import ApiToken, Role
from collection.models.sites import Event, Nomination, Producer, Seed, Site

__all__ = [
    "ApiToken",
    "Collection",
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
