from django.utils import timezone
from django.utils.translation import ngettext_lazy

from collection.permissions import Ability
from collection.todo import TodoRule, Urgency
from qa.models import Case, Check, Referral
from qa.remedies.with_browser import made_without_browser, why_no_browser
from qa.review.claims import held_by

TODO_RULES = [
    TodoRule(
        Ability.SCHEDULE,
        lambda: Check.objects.none() if why_no_browser() else made_without_browser(Check.objects.all()),
        ngettext_lazy(
            "%d site was last captured without a browser, and can now be captured with one",
            "%d sites were last captured without a browser, and can now be captured with one",
        ),
        "qa:checks",
        "?browser=lacking",
        "site__collection",
    ),
    TodoRule(
        Ability.REVIEW,
        lambda: Case.objects.filter(due_at__lt=timezone.now()),
        ngettext_lazy("%d site's review is overdue", "%d sites' reviews are overdue"),
        "qa:queue",
        "?overdue=yes",
        "site__collection",
        Urgency.URGENT,
    ),
    TodoRule(
        Ability.REVIEW,
        Case.objects.all,
        ngettext_lazy("%d site is yours to review", "%d sites are yours to review"),
        "qa:queue",
        "?holder=me",
        "site__collection",
        whose=held_by,
    ),
    TodoRule(
        Ability.REVIEW,
        lambda: Case.objects.filter(due_at__gte=timezone.now()),
        ngettext_lazy("%d site awaits review", "%d sites await review"),
        "qa:queue",
        "?overdue=no",
        "site__collection",
    ),
    TodoRule(
        Ability.CURATE,
        lambda: Referral.objects.filter(closed_at=None),
        ngettext_lazy("%d case from reviewers is on the worklist", "%d cases from reviewers are on the worklist"),
        "qa:worklist",
        "?state=open",
        "capture__site__collection",
    ),
]
