from django.utils import timezone
from django.utils.translation import ngettext_lazy

from collection.needs import Need
from collection.permissions import Ability
from qa.models import Case, Referral

NEEDS = [
    Need(
        Ability.REVIEW,
        lambda: Case.objects.filter(due_at__lt=timezone.now()),
        ngettext_lazy("%d site's review is overdue", "%d sites' reviews are overdue"),
        "qa:queue",
        "?overdue=yes",
        "site__collection",
    ),
    Need(
        Ability.REVIEW,
        lambda: Case.objects.filter(due_at__gte=timezone.now()),
        ngettext_lazy("%d site awaits review", "%d sites await review"),
        "qa:queue",
        collection="site__collection",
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
