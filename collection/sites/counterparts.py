"""What in another collection corresponds to a site's producer type, values, frequency and contacts."""

from django.core.exceptions import ValidationError

from collection.buckets import add_bucket
from collection.models import Bucket, Collection, Producer, ProducerType, Site
from collection.nominations.held_contacts import add_lacking, as_held
from collection.nominations.proposals import Proposal
from collection.schema.values import Schema, Values, name_key, stored_values


def proposal_for(site: Site, collection: Collection) -> Proposal:
    """Return the site as a proposal for another collection, with the type and values that it has a place for."""
    schema = Schema(collection)
    kind = _same_type(site.producer.type, schema)
    return Proposal(site.url, site.producer.name, kind, values_under(site, kind, schema))


def values_under(site: Site, kind: ProducerType | None, schema: Schema) -> Values:
    """Return those of the site's values that fit the fields of a type in another collection."""
    values: Values = {}
    for field, chosen in stored_values(site).items() if kind else ():
        if kind and (same := schema.field(kind, field.label) or schema.field(kind, field.key)):
            try:
                values[same] = schema.read(same, "; ".join(map(str, chosen)))
            except ValidationError:  # a term that the other vocabulary lacks
                continue
    return values


def same_bucket(bucket: Bucket, collection: Collection) -> Bucket:
    """Return the collection's bucket with the same rule, which is added if it has none."""
    if found := collection.buckets.filter(rule=bucket.rule).first():
        return found
    is_taken = collection.buckets.filter(name__iexact=bucket.name).exists()
    return add_bucket(collection, f"{bucket.name[:40]} ({bucket.rule})"[:100] if is_taken else bucket.name, bucket.rule)


def copy_contacts(source: Producer, target: Producer) -> list[str]:
    """Give a producer the contacts that it lacks, with what is known of each, and return their addresses."""
    known = {(contact.kind, contact.address): contact for contact in source.contacts.all()}
    added = add_lacking(target, as_held(known.values()))
    for contact in added:
        old = known[contact.kind, contact.address]
        target.contacts.filter(kind=old.kind, address=old.address).update(
            works=old.works, trouble=old.trouble, rank=old.rank
        )
    return [contact.address for contact in added]


def _same_type(kind: ProducerType | None, schema: Schema) -> ProducerType | None:
    if not kind:
        return None
    named = (each for each in schema.types if name_key(each.name) == name_key(kind.name) or each.slug == kind.slug)
    return next(named, None)
