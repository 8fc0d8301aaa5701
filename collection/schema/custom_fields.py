"""Adding, changing and deleting a producer type's fields. No change but deleting loses a value."""

from collections import defaultdict

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Max
from django.utils.translation import gettext as _

from collection.background.renames import pass_on
from collection.models import Field, FieldValue, ProducerType, Term
from collection.schema.values import name_key, read_plain, sites_holding
from collection.schema.vocabularies import add_terms, drop_repeats
from collection.timeline import Actor
from core.batches import batches
from core.db.ordering import free_slug, last_place

MAX_FIELDS = 100
_BUILT_IN = {"url", "name", "producer", "producertype"}  # a seed list could not tell such a column from the field


@transaction.atomic
def save_field(field: Field, actor: Actor) -> None:
    """Save a new or changed field. Its key stays when it is renamed, because readers' links and the API hold it."""
    ProducerType.objects.select_for_update().get(pk=field.producer_type_id)
    others = field.producer_type.fields.exclude(pk=field.pk)
    if name_key(field.label) in _BUILT_IN | {name_key(other.label) for other in others}:
        raise ValidationError({"label": _("Sites of this type already have a field with this name.")})
    if field.kind != Field.Kind.TERMS:
        field.vocabulary, field.most = None, 1
    elif not field.vocabulary or field.vocabulary.collection_id != field.producer_type.collection_id:
        raise ValidationError({"vocabulary": _("Choose the vocabulary that its terms come from.")})
    if not field.pk:
        if len(others) >= MAX_FIELDS:
            raise ValidationError(_("A producer type can have at most %(limit)d fields.") % {"limit": MAX_FIELDS})
        field.key = free_slug(field.label, (other.key for other in others), "field")
        field.position = last_place(others)
        field.save()
        return
    before = Field.objects.get(pk=field.pk)
    _check_values_fit(before, field)
    field.save()
    is_converted = (before.kind, before.vocabulary_id) != (field.kind, field.vocabulary_id)
    if is_converted:
        _convert_values(field)
    if is_converted or before.label != field.label:
        _tell_sites(field, sites_holding(field.field_values.all()), actor)


@transaction.atomic
def delete_field(field: Field, actor: Actor) -> None:
    site_ids = sites_holding(field.field_values.all())
    field.delete()
    _tell_sites(field, site_ids, actor, _("The field %(field)s was deleted, with its value") % {"field": field})


def _tell_sites(field: Field, site_ids: list[int], actor: Actor, line: str = "") -> None:
    title = _("Updating the sites that have the field “%s”") % field
    pass_on(field.producer_type.collection, site_ids, actor, title, line)


def _check_values_fit(before: Field, field: Field) -> None:
    per_owner = field.field_values.values("site", "producer").annotate(n=Count("pk"))
    most = per_owner.aggregate(most=Max("n", default=0))["most"]
    if most and before.about != field.about:
        raise ValidationError({"about": _("This cannot change once the field has values. Add a new field instead.")})
    if most > field.most:
        message = _("Some sites have %(most)d terms in this field. Remove some of those first.") % {"most": most}
        raise ValidationError({"most" if field.kind == Field.Kind.TERMS else "kind": message})


def _convert_values(field: Field) -> None:
    """Read each value afresh as the field's new kind. Texts that its vocabulary lacks become terms."""
    by_text = defaultdict(list)
    for pk, label, text in field.field_values.values_list("pk", "term__label", "text"):
        by_text[label or text].append(pk)
    try:
        terms = add_terms(field.vocabulary, list(by_text)) if field.vocabulary else []
        converted: list[Term] | list[str] = terms or [read_plain(field, text) for text in by_text]
    except ValidationError as error:
        message = _("A site has a value that does not fit. %(reason)s") % {"reason": error.messages[0]}
        raise ValidationError({"kind": message}) from None
    for row_ids, value in zip(by_text.values(), converted, strict=True):
        columns = {"term": value, "text": ""} if isinstance(value, Term) else {"term": None, "text": value}
        for batch in batches(row_ids):
            FieldValue.objects.filter(pk__in=batch).update(**columns)
    drop_repeats(field.field_values.all())
