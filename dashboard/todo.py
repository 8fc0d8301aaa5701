"""What needs a member of staff: in each collection, and in the archive as a whole."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.contrib.auth.models import User
from django.db.models import BigIntegerField, Count, F, Q, QuerySet
from django.db.models.functions import Cast
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, ngettext_lazy

import appraisal.todo
import catalog.todo
import notification.todo
import qa.todo
from access.models import ProblemReport
from acquisition.agents.work import due
from acquisition.imports.reports import held_captures
from acquisition.models import Alert
from acquisition.pulls.orders import incomplete_pulls
from acquisition.schedule.health_checks import current_problems
from acquisition.worker import disk_space
from acquisition.worker.presence import browser_problems
from collection.models import Collection, Nomination, Role, Site
from collection.permissions import Ability, collections_for
from collection.sites.twins import pairs_in
from collection.todo import TodoItem, TodoRule, Urgency, counted
from dashboard.pipeline import by_last_capture
from preservation.todo import storage_todo_items
from webhooks.todo import webhook_todo_items


def _to_be_captured() -> QuerySet[Site]:
    return Site.objects.filter(state=Site.State.APPROVED, collection__in=Collection.objects.filter(closed_at=None))


def _open_reports() -> QuerySet[ProblemReport]:
    return ProblemReport.objects.filter(state=ProblemReport.State.PENDING)


# Among those of one urgency, this is their order.
TODO_RULES = [
    TodoRule(
        Ability.MANAGE,
        lambda: _open_reports().filter(kind=ProblemReport.Kind.OBJECTION),
        ngettext_lazy(
            "%d reader says that a page should not be shown", "%d readers say that a page should not be shown"
        ),
        "access:problems",
        "?state=pending&kind=objection",
        "capture__site__collection",
        Urgency.URGENT,
    ),
    TodoRule(
        Ability.SCHEDULE,
        lambda: Alert.objects.filter(kind=Alert.Kind.SITE, cleared_at=None),
        ngettext_lazy("%d high-priority site has failed", "%d high-priority sites have failed"),
        "acquisition:alerts",
        "?kind=site&current=true",
        urgency=Urgency.URGENT,
    ),
    TodoRule(
        Ability.CAPTURE,
        lambda: by_last_capture(_to_be_captured(), "failed"),
        ngettext_lazy("%d site's last capture failed", "%d sites' last captures failed"),
        "site_list",
        "?state=approved&capture=failed",
    ),
    TodoRule(
        Ability.CAPTURE,
        lambda: by_last_capture(_to_be_captured(), "proxy"),
        ngettext_lazy("The proxy forbids or cannot reach %d site", "The proxy forbids or cannot reach %d sites"),
        "site_list",
        "?state=approved&capture=proxy",
    ),
    TodoRule(
        Ability.CAPTURE,
        lambda: by_last_capture(_to_be_captured(), "home"),
        ngettext_lazy("%d listed site was not captured when due", "%d listed sites were not captured when due"),
        "site_list",
        "?capture=home",
    ),
    TodoRule(
        Ability.VIEW,
        lambda: Nomination.objects.filter(state=Nomination.State.RETURNED),
        ngettext_lazy(
            "%d of your nominations has a question for you", "%d of your nominations have a question for you"
        ),
        "collection:own_nominations",
        "?state=returned",
        "site__collection",
        whose=lambda user: Q(nominator=user),
    ),
    TodoRule(
        Ability.DECIDE,
        lambda: Nomination.objects.filter(state=Nomination.State.PENDING),
        ngettext_lazy("%d nomination awaits a decision", "%d nominations await a decision"),
        "collection:queue",
        collection="site__collection",
    ),
    TodoRule(
        Ability.SCHEDULE,
        lambda: by_last_capture(_to_be_captured(), "never"),
        ngettext_lazy("%d approved site has not been captured", "%d approved sites have not been captured"),
        "site_list",
        "?state=approved&capture=never",
    ),
    TodoRule(
        Ability.CURATE,
        held_captures,
        ngettext_lazy("%d imported capture waits to be released", "%d imported captures wait to be released"),
        "acquisition:warc_imports",
        collection="site__collection",
    ),
    TodoRule(
        Ability.CURATE,
        incomplete_pulls,
        ngettext_lazy("%d pull from a server is incomplete", "%d pulls from servers are incomplete"),
        "acquisition:pulls",
        "?state=failed",
    ),
    *notification.todo.TODO_RULES,
    *qa.todo.TODO_RULES,
    TodoRule(
        Ability.REVIEW,
        _open_reports,
        ngettext_lazy("Readers have reported %d problem", "Readers have reported %d problems"),
        "access:problems",
        "?state=pending",
        "capture__site__collection",
    ),
    *appraisal.todo.TODO_RULES,
    *catalog.todo.TODO_RULES,
]


def todo_items_for(user: User, collections: list[Collection]) -> dict[int | None, list[TodoItem]]:
    """Return the user's tasks by collection, the most urgent first. The whole archive's are under None."""
    slugs = {collection.pk: collection.slug for collection in collections}
    theirs = {
        ability: list(collections_for(user, ability).filter(pk__in=slugs).values_list("pk", flat=True))
        for ability in {rule.ability for rule in TODO_RULES}
    }
    found: dict[int | None, list[TodoItem]] = defaultdict(list)
    if theirs[Ability.SCHEDULE] or user.is_superuser:
        for alert in current_problems(Collection.objects.filter(pk__in=theirs[Ability.SCHEDULE])):
            found[alert.collection_id].append(_of_alert(alert, user, slugs.get(alert.collection_id or 0)))
    if theirs[Ability.CAPTURE] or user.is_superuser:
        found[None] += [_of_browser(problem, user) for problem in browser_problems()]
    for rule in TODO_RULES:
        for pk, count in _counts(rule, user, theirs[rule.ability]):
            href = reverse(rule.page, args=[slugs[pk]]) + rule.query
            found[pk].append(TodoItem(rule.urgency, counted(rule.text, count), href))
    found[None] += _of_twins(theirs[Ability.MANAGE])
    for pk, item in _of_agent(user, list(slugs)):
        found[pk].append(item)
    found[None] += [*notification.todo.mail_todo_items(user), *(storage_todo_items() if user.is_superuser else ())]
    if user.is_superuser:
        found[None] += webhook_todo_items()
    for items in found.values():
        items.sort(key=lambda item: item.urgency)
    return found


def _counts(rule: TodoRule, user: User, collections: list[int]) -> QuerySet[Any]:
    # The cast hides the index by which SQLite would go through every site, when few have anything waiting.
    of = F(rule.collection) if rule.collection == "collection" else Cast(rule.collection, BigIntegerField())
    things = rule.things().filter(rule.whose(user)).annotate(of=of).filter(of__in=collections)
    return things.values_list("of").annotate(Count("pk")).order_by()


def _of_agent(user: User, collections: list[int]) -> Iterator[tuple[int, TodoItem]]:
    """Yield the crawls that an agent owes. It works by API, so these lead to no page."""
    served = user.roles.filter(name=Role.Name.AGENT, collection__in=collections).values("collection")
    owed = due().filter(crawl__agent=user, crawl__is_listed=True, crawl__bucket__collection__in=served)
    counts = owed.values_list("crawl__bucket__collection", "crawl__bucket__name").annotate(
        Count("request__site", distinct=True)
    )
    for pk, bucket, count in counts.order_by("crawl__bucket__name"):
        text = ngettext("%(sites)s site is due in “%(bucket)s”", "%(sites)s sites are due in “%(bucket)s”", count)
        yield pk, TodoItem(Urgency.TODAY, text % {"sites": f"{count:,}", "bucket": bucket})


def _of_twins(collections: list[int]) -> list[TodoItem]:
    count = len(pairs_in(Collection.objects.filter(pk__in=collections))) if len(collections) > 1 else 0
    text = ngettext_lazy(
        "%d site is captured twice, by two collections. Join the twins",
        "%d sites are captured twice, by two collections. Join the twins",
    )
    return [TodoItem(Urgency.NO_HURRY, counted(text, count), reverse("twins"))] if count else []


def _of_browser(problem: str, user: User) -> TodoItem:
    loss = _("Captures are losing whatever scripts add to a page: often its pictures, its films or all its text.")
    remedy = problem if user.is_superuser else _("Tell your administrator: %s") % problem
    return TodoItem(Urgency.URGENT, f"{loss} {remedy}", reverse("acquisition:monitor"))


def _of_alert(alert: Alert, user: User, slug: str | None) -> TodoItem:
    if slug:
        is_a_limit = alert.kind in (Alert.Kind.END_DATE, Alert.Kind.BUDGET)
        urgency = Urgency.TODAY if is_a_limit else Urgency.URGENT
        return TodoItem(urgency, alert.text, reverse("acquisition:schedule", args=[slug]))
    text, page = alert.text, "acquisition:monitor"
    if user.is_superuser:  # the alert's own words say to ask the administrator
        if alert.kind == Alert.Kind.DISK:
            text, page = _("Only %s of disk is free. Make more room."), "preservation:storage"
            text %= filesizeformat(disk_space.free_bytes())
        elif alert.kind == Alert.Kind.WORKERS and not disk_space.is_full():
            text = _(
                "The “%(queue)s” worker is not running. Start it with “gleanery worker %(queue)s”, or restart Gleanery."
            )
            text %= {"queue": alert.key}
        elif alert.kind == Alert.Kind.SCHEDULER:
            text = _("The scheduler or its broker has stopped, so no crawl begins. Start them, or restart Gleanery.")
    if alert.kind == Alert.Kind.DISK and not disk_space.has_room():
        text = f"{_('The disk is full, and captures are paused.')} {text}"
    return TodoItem(Urgency.URGENT, text, reverse(page))
