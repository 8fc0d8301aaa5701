"""How a request names what is there already: by id, or by a slug or key within its collection."""

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.models import Bucket, Collection, Field, ProducerType
from collection.schema.values import Schema, Values


def named_bucket(collection: Collection, slug: str, parameter: str = "bucket") -> Bucket:
    bucket = collection.buckets.filter(slug=slug).first()
    if not bucket:
        slugs = ", ".join(collection.buckets.values_list("slug", flat=True))
        raise ValidationError({parameter: _("Choose one of: %s.") % slugs})
    return bucket


def own_bucket(collection: Collection, slug: str | None, parameter: str = "bucket") -> Bucket | None:
    """Return the bucket with this slug or, without a slug, None for the default."""
    return named_bucket(collection, slug, parameter) if slug else None


def named_type(schema: Schema, name: str | None) -> ProducerType | None:
    try:
        return schema.producer_type(name) if name else None
    except ValidationError as error:
        raise ValidationError({"producer_type": error.messages}) from None


def named_field(collection: Collection, name: str, parameter: str) -> Field:
    """Return the field named by a type and a key, such as candidate.office."""
    kind, _dot, key = name.partition(".")
    field = Field.objects.filter(producer_type__collection=collection, producer_type__slug=kind, key=key).first()
    if not field:
        raise ValidationError({parameter: _("Name a producer type and one of its fields, such as candidate.office.")})
    return field


def read_values(schema: Schema, kind: ProducerType | None, texts: dict[str, str], *, of_site: bool) -> Values:
    values = {}
    for name, text in texts.items():
        field = schema.field(kind, name) if kind else None
        if not field or (field.about == Field.About.SITE and not of_site):
            raise ValidationError({"values": _("The producer has no field “%s”.") % name})
        try:
            values[field] = schema.read(field, text)
        except ValidationError as error:
            raise ValidationError({"values": error.messages}) from None
    return values
