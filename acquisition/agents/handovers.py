"""Handing a bucket to an outside agent, and taking it back."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from acquisition.agents.overdue import awaited, capture_here
from acquisition.models import Handover
from acquisition.models.handovers import DEFAULT_HOURS
from acquisition.schedule.crawls import lock_bucket
from acquisition.schedule.requests import open_requests
from collection.models import Bucket, Collection, Role
from collection.timeline import Actor, note
from core.web.pieces import person


def agents_of(collection: Collection) -> QuerySet[User]:
    agents = User.objects.filter(is_active=True, roles__collection=collection, roles__name=Role.Name.AGENT)
    return agents.order_by("first_name", "username")


@transaction.atomic
def hand_over(bucket: Bucket, agent: User, actor: Actor, hours_allowed: int = DEFAULT_HOURS) -> Handover:
    """Give a bucket to an agent from its next crawl on. If the agent has it already, change the time allowed."""
    if agent not in agents_of(bucket.collection):
        raise ValidationError({"agent": _("Give this account the role “Collection agent” in the collection first.")})
    lock_bucket(bucket)
    handover = Handover.objects.filter(bucket=bucket).first() or Handover(bucket=bucket, agent=agent, handed_by=actor)
    if handover.agent != agent:
        raise ValidationError({"bucket": _("%s has this bucket. Take it back first.") % person(handover.agent)})
    handover.hours_allowed = hours_allowed
    handover.clean_fields(exclude=["handed_by"])
    if handover._state.adding:
        _note(handover, actor, "bucket-handed-over", _("Its bucket “%(bucket)s” was handed to %(agent)s"))
    handover.save()
    return handover


def take_back(handover: Handover, actor: Actor) -> int:
    """Take a bucket back, have our own workers capture the undelivered sites, and return how many there are."""
    with transaction.atomic():
        lock_bucket(handover.bucket)
        if Handover.objects.filter(pk=handover.pk).delete()[0]:
            _note(handover, actor, "bucket-taken-back", _("Its bucket “%(bucket)s” was taken back from %(agent)s"))
    return capture_here(awaited().filter(crawl__bucket=handover.bucket_id), actor)


def _note(handover: Handover, actor: Actor, kind: str, text: str) -> None:
    sites = open_requests().filter(bucket=handover.bucket_id).values_list("site", flat=True).distinct()
    note(sites, actor, kind, text % {"bucket": handover.bucket, "agent": person(handover.agent)})
