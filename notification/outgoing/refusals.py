"""Messages that were refused for a cause that is not their address's, and the rounds that this pauses."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Site
from collection.timeline import note
from notification.models import ASKING, Attempt, Notice, Round
from notification.outgoing.refusal_causes import fingerprint
from notification.responses import outcomes

PAUSE_AFTER = 3  # messages of one round that were refused in the same words


@transaction.atomic
def count_refusal(notice: Notice, reason: str) -> None:
    """Pause the notice's round if enough of its messages have met this refusal since it was released or resumed.

    Only a message's first refusal counts, or a few that are always refused would pause the round again and again.
    """
    mark = fingerprint(reason)
    is_first = Notice.objects.filter(pk=notice.pk, refused_at=None).update(refused_at=timezone.now(), refusal=mark)
    if not is_first or not notice.round_id:
        return
    if Notice.objects.filter(round=notice.round_id, refusal=mark).count() < PAUSE_AFTER:
        return
    running = Round.objects.filter(pk=notice.round_id, state=Round.State.RELEASED)
    if running.update(state=Round.State.PAUSED, pause_reason=reason[:500]):
        waiting = Attempt.objects.filter(notice__round=notice.round_id, notice__state=Notice.State.QUEUED)
        text = _("The round “%s” was paused because our mail is being refused") % notice.round
        note(list(waiting.values_list("site", flat=True)), None, "round", text)


def unresolved() -> QuerySet[Notice]:
    """Return the refused messages that still wait, or whose owners have had no other word from us."""
    unreached = outcomes.unreached(Site.objects.filter(notice_attempts__notice=OuterRef("pk")))
    given_up = Q(state=Notice.State.REFUSED) & (~Q(kind__in=ASKING) | Q(Exists(unreached)))
    return Notice.objects.filter(given_up | Q(state=Notice.State.QUEUED, refused_at__isnull=False))
