"""QA rounds."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from acquisition.models import Capture
from collection.models import Collection
from collection.timeline import Actor
from qa.models import Check, ReviewRound
from qa.review.policies import locked_policies


def since_last_round(collection: Collection) -> QuerySet[Check]:
    return Check.objects.done().filter(site__collection=collection, round=None)


@transaction.atomic
def start_round(collection: Collection, actor: Actor) -> ReviewRound:
    locked_policies([collection.pk])  # a double click must not start two
    last = collection.qa_rounds.order_by("number").last()
    new = collection.qa_rounds.create(
        number=last.number + 1 if last else 1, since=last.started_at if last else None, started_by=actor
    )
    if not since_last_round(collection).update(round=new):
        raise ValidationError(_("Nothing has been captured since the last round."))
    return new


def with_progress(rounds: QuerySet[ReviewRound]) -> QuerySet[ReviewRound]:
    others = [state for state in Capture.State if state not in (Capture.State.FINISHED, Capture.State.FAILED)]
    kept = ~Q(checks__capture__in=Capture.objects.filter(state__in=others))  # they are few, so quicker than a join
    return rounds.annotate(
        capture_count=Count("checks", filter=kept),
        site_count=Count("checks__site", distinct=True, filter=kept),
        reviewed_count=Count("checks", filter=kept & Q(checks__review__isnull=False)),
        queued_count=Count("checks", filter=kept & Q(checks__case__isnull=False)),
    )
