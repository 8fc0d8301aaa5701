"""Filters that the staff lists and the API share."""

from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from collection.filters import SiteFilters, WithinCollection, choice_filter, search_words, state_filter
from collection.models import Site
from notification.models import Attempt, Incoming, LetterKind, Notice, Round
from notification.outgoing import refusals
from notification.responses.outcomes import UNNOTIFIED, Outcome, unnotified


class OutcomeFilters(WithinCollection, SiteFilters):
    """Filters for sites that `outcomes.with_outcomes` has annotated."""

    state = None
    outcome = choice_filter(_("Outcome"), [(UNNOTIFIED, _("Not notified yet")), *Outcome.choices], method="by_outcome")

    def by_outcome(self, sites: QuerySet[Any], name: str, value: str) -> QuerySet[Site]:
        return unnotified(sites) if value == UNNOTIFIED else sites.filter(outcome=value)


class WorklistFilters(OutcomeFilters):
    outcome = choice_filter(
        _("Outcome"), [(each.value, each.label) for each in (Outcome.NO_CONTACT, Outcome.UNSENT, Outcome.UNDELIVERABLE)]
    )


class RoundFilters(django_filters.FilterSet):
    state = state_filter(Round.State.choices)
    kind = choice_filter(_("Letter"), LetterKind.choices)


class NoticeFilters(django_filters.FilterSet):
    q = django_filters.CharFilter(label=_("Contact or site"), max_length=500, method="search")
    state = state_filter(Notice.State.choices)
    kind = choice_filter(_("Letter"), LetterKind.choices)
    refused = choice_filter(_("Refused"), [("yes", _("Yes, and not resolved"))], method="by_refusal")

    def by_refusal(self, notices: QuerySet[Notice], name: str, value: str) -> QuerySet[Notice]:
        return notices.filter(pk__in=refusals.unresolved().values("pk"))

    def search(self, notices: QuerySet[Notice], name: str, value: str) -> QuerySet[Notice]:
        for word in search_words(value):
            about = Attempt.objects.filter(site__in=Site.objects.filter(keywords__contains=word)).values("notice")
            notices = notices.filter(Q(address__icontains=word) | Q(pk__in=about))
        return notices


class InboxFilters(django_filters.FilterSet):
    q = django_filters.CharFilter(label=_("Sender or subject"), max_length=500, method="search")
    state = state_filter(Incoming.State.choices)
    kind = choice_filter(_("Kind"), Incoming.Kind.choices)
    matched = choice_filter(_("Matched"), [("yes", _("Yes")), ("no", _("No"))], method="by_match")

    def search(self, items: QuerySet[Incoming], name: str, value: str) -> QuerySet[Incoming]:
        return items.filter(Q(sender__icontains=value) | Q(sender_name__icontains=value) | Q(subject__icontains=value))

    def by_match(self, items: QuerySet[Incoming], name: str, value: str) -> QuerySet[Incoming]:
        return items.filter(collection__isnull=value == "no")


class BlanketFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("domain", "icontains", label=_("Domain"), max_length=300)
    state = choice_filter(_("State"), [("in-force", _("In force")), ("withdrawn", _("Withdrawn"))], method="by_state")

    def by_state(self, blankets: Any, name: str, value: str) -> Any:
        return blankets.filter(withdrawn_at__isnull=value == "in-force")
