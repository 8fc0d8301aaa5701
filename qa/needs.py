from django.utils import timezone
from django.utils.translation import ngettext_lazy

from collection.needs import Need, Urgency
from collection.permissions import Ability
from qa.claims import held_by
from qa.models import Case, Referral

NEEDS = [
    Need(
        Ability.REVIEW,
        lambda: Case.objects.filter(due_at__lt=timezone.now()),
        ngettext_lazy("%d site's review is overdue", "%d sites' reviews are overdue"),
        "qa:queue",
        "?overdue=yes",
        "site__collection",
        Urgency.URGENT,
    ),
    Need(
        Ability.REVIEW,
        Case.objects.all,
        ngettext_lazy("%d site is yours to review", "%d sites are yours to review"),
        "qa:queue",
        "?holder=me",
        "site__collection",
        whose=held_by,
    ),
    Need(
        Ability.REVIEW,
        lambda: Case.objects.filter(due_at__gte=timezone.now()),
        ngettext_lazy("%d site awaits review", "%d sites await review"),
        "qa:queue",
        "?overdue=no",
        "site__collection",
    ),
    Need(
        Ability.CURATE,
        lambda: Referral.objects.filter(closed_at=None),
        ngettext_lazy("%d case from reviewers is on the worklist", "%d cases from reviewers are on the worklist"),
        "qa:worklist",
        "?state=open",
        "capture__site__collection",
    ),
]
