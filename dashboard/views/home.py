"""What needs me today: the staff home page, and a collection's overview."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from acquisition.models import Capture, WarcFile
from catalog.models import Record
from collection.accounts.landing_pages import Start, starts_for
from collection.models import Collection, Nomination, ProducerType, Role, Site
from collection.nominations.news import with_news
from collection.permissions import Ability, abilities, collection_for, collections_for, signed_in
from collection.sites.listings import belonging_to
from collection.todo import TodoItem, Urgency
from dashboard.next_step import next_step, stages_around
from dashboard.pipeline import funnel
from dashboard.todo import todo_items_for

NOMINATIONS_SHOWN = 5


@dataclass
class Desk:
    """One person's work in one collection."""

    collection: Collection
    is_staff: bool
    todo_items: list[TodoItem]
    starts: list[Start]
    is_empty: bool  # of sites
    nomination_counts: list[tuple[str, str, int]] = field(default_factory=list)  # state, label, count
    nominations: list[tuple[Nomination, bool]] = field(default_factory=list)  # and whether there is news of each

    @property
    def rank(self) -> list[int]:
        counts = Counter(item.urgency for item in self.todo_items)
        return [-counts[urgency] for urgency in Urgency]


def staff_home(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    viewed = set(collections_for(user, Ability.VIEW).values_list("pk", flat=True))
    begun = ProducerType.objects.filter(collection=OuterRef("pk")).exclude(launched_at=None)
    theirs = Collection.objects.filter(Q(pk__in=viewed) | Q(pk__in=user.roles.values("collection")))
    collections: list[Collection] = list(theirs.annotate(is_partly_launched=Exists(begun)))
    todo_items, starts = todo_items_for(user, collections), starts_for(user)
    sites = Site.objects.filter(collection__in=viewed).exclude(state=Site.State.MERGED)
    sizes = dict(sites.values_list("collection").annotate(Count("pk")))
    desks = {}
    for each in collections:
        its_starts = [start for start in starts if start.collection == each]
        desks[each.pk] = Desk(each, each.pk in viewed, todo_items[each.pk], its_starts, each.pk in viewed - set(sizes))
    _add_nominations(user, desks)
    in_use = [d for d in desks.values() if d.todo_items or d.nominations or (d.starts and not d.collection.closed_at)]
    context = {
        "of_archive": todo_items[None],
        "desks": sorted(in_use, key=lambda desk: desk.rank),
        "collections": [(each, sizes.get(each.pk, 0)) for each in collections if each.pk in viewed],
        "starts": starts,
        "uses_api": user.roles.filter(name__in=[Role.Name.PARTNER, Role.Name.AGENT, Role.Name.RESEARCHER]).exists(),
        "tokens": user.api_tokens.all(),
    }
    return render(request, "dashboard/home.html", context)


def _add_nominations(user: User, desks: dict[int, Desk]) -> None:
    """Add the user's own nominations, where their job is to nominate or they have news of one."""
    news = with_news(user).filter(site__collection__in=collections_for(user, Ability.KNOW))
    nominating = user.roles.filter(name__in=[Role.Name.NOMINATOR, Role.Name.PARTNER])
    wanted = {
        *nominating.values_list("collection", flat=True),
        *news.values_list("site__collection", flat=True).distinct(),
    }
    own = user.nominations.filter(site__collection__in=wanted)
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for pk, state, count in own.values_list("site__collection", "state").annotate(Count("pk")):
        counts[pk][state] = count
    for pk, of_state in counts.items():
        desks[pk].nomination_counts = [
            (state, str(label), of_state[state]) for state, label in Nomination.State.choices if state in of_state
        ]
        # Questions first, then other news, then the latest.
        shown: dict[Nomination, bool] = {}
        for some, is_news in ((own.filter(state=Nomination.State.RETURNED), True), (news, True), (own, False)):
            ids = some.filter(site__collection=pk).order_by("-pk").values("pk")[:NOMINATIONS_SHOWN]
            for nomination in Nomination.objects.filter(pk__in=ids).select_related("site__producer").order_by("-pk"):
                shown.setdefault(nomination, is_news)
        desks[pk].nominations = list(shown.items())[:NOMINATIONS_SHOWN]


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.VIEW, slug)
    under_way = Capture.objects.filter(site__collection=collection, state__in=Capture.UNDER_WAY).count()
    drafts = Record.objects.filter(belonging_to(collection, "site__"), site__merged_into=None, state=Record.State.DRAFT)
    counts = funnel(collection)
    step = next_step(collection, counts)
    context = {
        "collection": collection,
        "funnel": counts,
        "step": step,
        "stages": step and stages_around(step, collection),
        "may_take_step": step and step.ability in abilities(request.user, collection),
        "todo_items": todo_items_for(signed_in(request), [collection])[collection.pk],
        "under_way": under_way,
        "drafts": drafts.exists(),
        "stored": None if under_way else WarcFile.objects.totals_of(collection)[1],
    }
    return render(request, "dashboard/overview.html", context)
