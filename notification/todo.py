from collections.abc import Iterator
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext_lazy

from collection.models import Collection, Site
from collection.permissions import Ability, collections_for
from collection.todo import TodoItem, TodoRule, Urgency, counted
from notification.models import ASKING, Incoming, MailLink, Notice, Round
from notification.outgoing import refusals
from notification.responses import outcomes

Kind = Incoming.Kind

_UNMATCHED = ngettext_lazy("%d message in the inbox matches no site", "%d messages in the inbox match no site")
_UNMATCHED_TAKEDOWNS = ngettext_lazy("%d takedown request matches no site", "%d takedown requests match no site")


def _pending(**lookups: Any) -> QuerySet[Incoming]:
    return Incoming.objects.filter(state=Incoming.State.PENDING, **lookups)


def _in_inbox(kind: str, text: Any, ability: Ability = Ability.CURATE, urgency: Urgency = Urgency.TODAY) -> TodoRule:
    query = f"?state=pending&kind={kind}&matched=yes"
    return TodoRule(ability, partial(_pending, kind=kind), text, "notification:inbox", query, urgency=urgency)


def _undeliverable() -> QuerySet[Site]:
    failed = Notice.objects.filter(state=Notice.State.BOUNCED, kind__in=ASKING).values("attempts__site")
    return outcomes.needing_contact(Site.objects.filter(~outcomes.attempted(Notice.State.FILED), pk__in=failed))


def _closed_until_notified() -> QuerySet[Site]:
    asking = Collection.objects.filter(policy__in=(Collection.Policy.OPT_OUT, Collection.Policy.OPT_IN))
    return outcomes.unnotified(Site.objects.filter(collection__in=asking))


def mail_todo_items(user: User) -> Iterator[TodoItem]:
    """Yield what is for administrators: mail that matches no site, and trouble with the mail servers."""
    if not user.is_superuser:
        return
    unmatched = _pending(collection=None)
    curated = collections_for(user, Ability.CURATE)
    count = unmatched.count()
    if count and (first := curated.first()):
        page = reverse("notification:inbox", args=[first.slug]) + "?state=pending&matched=no"
        if takedowns := unmatched.filter(kind=Kind.TAKEDOWN).count():
            yield TodoItem(Urgency.URGENT, counted(_UNMATCHED_TAKEDOWNS, takedowns), f"{page}&kind={Kind.TAKEDOWN}")
        writing = curated.filter(Exists(Notice.objects.filter(collection=OuterRef("pk"))))
        if count > takedowns and writing.exists():
            yield TodoItem(Urgency.TODAY, counted(_UNMATCHED, count), page)
    troubles = dict(MailLink.objects.exclude(trouble="").values_list("name", "trouble"))
    page = reverse("notification:mail")
    if MailLink.SMTP in troubles and Notice.objects.filter(state=Notice.State.QUEUED).exists():
        yield TodoItem(Urgency.TODAY, _("The mail server is not accepting mail: %s") % troubles[MailLink.SMTP], page)
    if MailLink.IMAP in troubles and settings.IMAP_URL:
        yield TodoItem(Urgency.TODAY, _("The mailbox cannot be read: %s") % troubles[MailLink.IMAP], page)


TODO_RULES = [
    _in_inbox(
        Kind.TAKEDOWN,
        ngettext_lazy("%d takedown request awaits a decision", "%d takedown requests await a decision"),
        Ability.MANAGE,
        Urgency.URGENT,
    ),
    _in_inbox(
        Kind.OTHER,
        ngettext_lazy("%d message from an owner is in the inbox", "%d messages from owners are in the inbox"),
    ),
    _in_inbox(
        Kind.COMMENT, ngettext_lazy("%d owner's comment is in the inbox", "%d owners' comments are in the inbox")
    ),
    TodoRule(
        Ability.CURATE,
        lambda: Round.objects.filter(state=Round.State.DRAFT),
        ngettext_lazy("%d round of letters awaits release", "%d rounds of letters await release"),
        "notification:rounds",
        "?state=draft",
    ),
    TodoRule(
        Ability.CURATE,
        lambda: Round.objects.filter(state=Round.State.PAUSED),
        ngettext_lazy(
            "%d round of letters is paused because our mail was refused",
            "%d rounds of letters are paused because our mail was refused",
        ),
        "notification:rounds",
        "?state=paused",
    ),
    TodoRule(
        Ability.CURATE,
        refusals.unresolved,
        ngettext_lazy("%d message was refused by a mail server", "%d messages were refused by a mail server"),
        "notification:notices",
        "?refused=yes",
    ),
    TodoRule(
        Ability.CURATE,
        _closed_until_notified,
        ngettext_lazy(
            "%d site cannot open until its owner is told", "%d sites cannot open until their owners are told"
        ),
        "notification:sites",
        f"?outcome={outcomes.UNNOTIFIED}",
    ),
    TodoRule(
        Ability.CURATE,
        lambda: Notice.objects.filter(state=Notice.State.UNKNOWN),
        ngettext_lazy("%d message may not have been sent", "%d messages may not have been sent"),
        "notification:notices",
        "?state=unknown",
    ),
    TodoRule(
        Ability.CURATE,
        _undeliverable,
        ngettext_lazy("%d site needs a contact that works", "%d sites need a contact that works"),
        "notification:worklist",
        "?outcome=undeliverable",
        urgency=Urgency.NO_HURRY,
    ),
]
