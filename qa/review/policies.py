"""A collection's verification policy and thresholds."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import F

from collection.models import Collection
from qa.models import Case, Policy


def policy_of(collection: Collection) -> Policy:
    """Return the collection's policy, or an unsaved one with the defaults."""
    return Policy.objects.filter(pk=collection.pk).first() or Policy(collection=collection)


def locked_policies(collection_ids: Iterable[int]) -> dict[int, Policy]:
    """Lock and return these collections' policies. Whatever changes a collection's queue must hold this lock."""
    ids = set(collection_ids)
    policies = Policy.objects.filter(pk__in=ids).select_for_update().order_by("pk")
    found = {policy.pk: policy for policy in policies}
    if len(found) < len(ids):
        Policy.objects.bulk_create([Policy(pk=pk) for pk in ids - found.keys()], ignore_conflicts=True)
        return {policy.pk: policy for policy in policies.all()}
    return found


@transaction.atomic
def set_policy(collection: Collection, **settings: Any) -> Policy:
    """Change the policy. A rate or threshold applies to later captures, and a deadline also to queued ones."""
    policy = locked_policies([collection.pk])[collection.pk]
    rate, deadline = policy.rate, policy.deadline
    for name in settings.keys() & set(Policy.SETTINGS):
        setattr(policy, name, settings[name])
    policy.full_clean()
    policy.owed = policy.owed if policy.rate == rate else 0
    policy.save()
    if policy.deadline != deadline:
        Case.objects.filter(site__collection=collection).update(due_at=F("due_at") + (policy.deadline - deadline))
    return policy
