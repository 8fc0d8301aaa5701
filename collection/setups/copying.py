"""Giving a new collection the set-up of another."""

import copy
from typing import Any, TypeVar

from django.db.models import Model

from collection.audit.watching import changing
from collection.models import Collection, PublicForm, Role, Term
from collection.signals import setup_copied

M = TypeVar("M", bound=Model)

_SETTINGS = ["selection_policy", "sampling_statement", "time_zone", "byte_budget", "default_profile"]


def copy_setup(source: Collection, collection: Collection, *, with_people: bool = False) -> None:
    """Copy all but sites, dates and launch. Pages become drafts and the public form is off, as they name `source`."""
    buckets = {
        bucket.pk: collection.buckets.update_or_create(
            slug=bucket.slug, defaults={"name": bucket.name, "rule": bucket.rule}
        )[0]
        for bucket in source.buckets.all()
    }
    for name in _SETTINGS:
        setattr(collection, name, getattr(source, name))
    collection.default_bucket = buckets.get(source.default_bucket_id or 0)
    collection.save()
    vocabularies = {old.pk: _saved_copy(old, collection=collection) for old in source.vocabularies.all()}
    terms = Term.objects.filter(vocabulary__collection=source)
    Term.objects.bulk_create(_copy(term, vocabulary=vocabularies[term.vocabulary_id]) for term in terms)
    for old in source.producer_types.prefetch_related("fields"):
        bucket = buckets.get(old.default_bucket_id or 0)
        kind = _saved_copy(old, collection=collection, default_bucket=bucket, launched_at=None)
        for field in old.fields.all():
            _saved_copy(field, producer_type=kind, vocabulary=vocabularies.get(field.vocabulary_id or 0))
    for page in source.information_pages.all():
        _saved_copy(page, collection=collection, is_public=False)
    for rule in source.listed_rules.all():
        _saved_copy(rule, collection=collection)
    for form in PublicForm.objects.filter(collection=source):
        _saved_copy(form, collection=collection, is_on=False)
    if with_people:
        roles = source.roles.filter(user__is_active=True)
        with changing(collection.roles.all()):
            Role.objects.bulk_create(_copy(role, collection=collection) for role in roles)
        for group_role in source.group_roles.all():
            _saved_copy(group_role, collection=collection)
    setup_copied.send(Collection, source=source, collection=collection)


def _copy(row: M, **changes: Any) -> M:
    duplicate = copy.copy(row)
    duplicate.pk = None
    duplicate._state.adding = True
    for name, value in changes.items():
        setattr(duplicate, name, value)
    return duplicate


def _saved_copy(row: M, **changes: Any) -> M:
    duplicate = _copy(row, **changes)
    duplicate.save()
    return duplicate
