"""Bringing a collection's suggestions up to date, and deciding on them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from math import inf

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from appraisal.analysis import risks, surveys
from appraisal.analysis.reappraisal import mark_off_topic
from appraisal.discovery.ranking import Ranker
from appraisal.models import Ranking, SharedLink, Suggestion, SuggestionDecision
from collection.buckets import ONCE
from collection.models import Bucket, Collection, Nomination, Seed
from collection.nominations.decisions import approve
from collection.nominations.proposals import MAX_NAME, Proposal, nominate_all
from collection.profiles import SHORTCUTS, Profile
from collection.profiles.crawl_settings import usual_profile
from collection.sites.namesakes import Namesakes
from collection.timeline import Actor
from core.batches import batches
from core.jobs import enqueue_on_commit
from crawler.platforms import platform_of
from crawler.urls import host_of, target_of, without_www

State = SuggestionDecision.State
# No list offers these: they have come into the collection by another way since the ranking.
OVERTAKEN = Q(Exists(Seed.objects.filter(collection=OuterRef("collection"), key=OuterRef("key"))), state=State.OPEN)
_RANKED = ["url", "score", "linker_count", "fit", "reasons", "evidence", "words", "linkers", "first_linked_on"]


def undecided(collection: Collection) -> QuerySet[Suggestion]:
    ours = Suggestion.objects.filter(collection=collection, state=State.OPEN)
    return ours.exclude(OVERTAKEN).order_by("-score", "key")


def stale() -> QuerySet[Ranking]:
    """Return the outdated rankings. A new seed counts, since it may be a suggested site under another address."""
    new_seeds = Seed.objects.filter(collection=OuterRef("pk"), changed_at__gt=OuterRef("ranked_at"))
    offered = Suggestion.objects.filter(collection=OuterRef("pk"), state=State.OPEN)
    return Ranking.objects.filter(Q(ranked_version__lt=F("version")) | (Exists(offered) & Exists(new_seeds)))


def is_long_overdue(ranking: Ranking) -> bool:
    return ranking.ranked_at is not None and timezone.now() - ranking.ranked_at > timedelta(minutes=30)


def refresh(collection: Collection, seconds: float = inf, report: Callable[[int], None] = lambda done: None) -> bool:
    """Read new captures for at most `seconds`, and rank. Return False if a worker is left to read the rest."""
    is_whole = surveys.catch_up(collection, seconds, report)
    if not is_whole:
        enqueue_on_commit("appraisal.tasks.appraise")
    rank(collection)
    return is_whole


def rank(collection: Collection) -> None:
    before, _is_new = Ranking.objects.get_or_create(pk=collection.pk)
    began, ranker = timezone.now(), Ranker(collection)
    ranked = ranker.rank()
    with transaction.atomic():
        ranking = Ranking.objects.select_for_update().get(pk=collection.pk)
        if ranking.ranked_version > before.version or ranking.erasures != before.erasures:
            return  # another process has ranked since, or words that were read have been erased
        rows = Suggestion.objects.filter(collection=collection)
        states, wanted = dict(rows.values_list("key", "state")), {suggestion.key for suggestion in ranked}
        for batch in batches(key for key, state in states.items() if state == State.OPEN and key not in wanted):
            rows.filter(key__in=batch, state=State.OPEN).delete()
        Suggestion.objects.bulk_create(
            (suggestion for suggestion in ranked if states.get(suggestion.key, State.OPEN) == State.OPEN),
            update_conflicts=True,
            unique_fields=["collection", "key"],
            update_fields=_RANKED,
        )
        ranking.ranked_version, ranking.ranked_at = before.version, began
        ranking.site_count, ranking.target_count = ranker.site_count, ranker.target_count
        ranking.topic = " ".join(ranker.topic.leading(12))
        ranking.save()
    risks.follow_inbound(collection, ranker.inbound)
    mark_off_topic(collection, ranker.topic)


@transaction.atomic
def nominate(collection: Collection, chosen: QuerySet, actor: Actor, *, and_approve: bool = False) -> list[Nomination]:
    """Nominate suggestions or shared links. One that the collection already has is only marked."""
    if collection.closed_at:
        raise ValidationError(_("This collection is closed, and takes no nominations."))
    rows = chosen.model.objects.filter(collection=collection)
    items = list(rows.filter(pk__in=chosen.values("pk")).exclude(state=State.NOMINATED).select_for_update())
    usual, once = usual_profile(collection, None), collection.buckets.get(slug=ONCE)
    proposals = [_proposal(item, usual, once) for item in items]
    _join_listed_producers(collection, items, proposals)
    nominations = nominate_all(collection, proposals, actor)
    for batch in batches(zip(items, proposals, strict=True)):
        sites = dict(collection.seeds.filter(key__in=[one.key for _item, one in batch]).values_list("key", "site"))
        for item, proposal in batch:
            item.state, item.site_id = State.NOMINATED, sites[proposal.key]
            item.decided_by, item.decided_at = actor, timezone.now()
    rows.bulk_update(items, ["state", "site", "decided_by", "decided_at"], 100)
    for some in batches(nominations if and_approve else ()):
        approve(Nomination.objects.filter(pk__in=[nomination.pk for nomination in some]), actor)
    learn(collection)
    return nominations


@transaction.atomic
def dismiss(collection: Collection, chosen: QuerySet, actor: Actor) -> int:
    rows = chosen.model.objects.filter(collection=collection, pk__in=chosen.values("pk"), state=State.OPEN)
    learn(collection)
    return rows.update(state=State.DISMISSED, decided_by=actor, decided_at=timezone.now())


@transaction.atomic
def restore(collection: Collection, chosen: QuerySet) -> int:
    """Take back a dismissal."""
    rows = chosen.model.objects.filter(collection=collection, pk__in=chosen.values("pk"), state=State.DISMISSED)
    learn(collection)
    return rows.update(state=State.OPEN, decided_by=None, decided_at=None)


def learn(collection: Collection) -> None:
    surveys.touch(collection.pk)
    enqueue_on_commit("appraisal.tasks.appraise")


def _join_listed_producers(collection: Collection, items: list[SuggestionDecision], proposals: list[Proposal]) -> None:
    """Give each suggestion's proposal the listed producer that it names, if it names just one."""
    names = {item.pk: _names_of(item) for item in items if isinstance(item, Suggestion)}
    namesakes = Namesakes(collection, [name for its in names.values() for name in its])
    for item, proposal in zip(items, proposals, strict=True):
        named = {namesakes.find(name) for name in names.get(item.pk, ())}
        listed = [producer for producer in named if producer and producer.listed]
        if len(listed) == 1:
            proposal.producer = listed[0]
            proposal.reason += " " + _("Its address, or a link to it, has this producer's name.")


def _names_of(suggestion: Suggestion) -> list[str]:
    """Return what the site may be called. A link's words count only whole: “Stop Ann Smith” is not her site."""
    own_name = without_www(host_of(suggestion.url)).partition(".")[0]
    is_whole_host = target_of(suggestion.url) == "/"
    return [link["text"] for link in suggestion.evidence] + ([own_name] if is_whole_host else [])


def _proposal(item: SuggestionDecision, usual: Profile, once: Bucket) -> Proposal:
    """Return an item's proposal. Its reason quotes no page, since erased text must not live on in a nomination."""
    if isinstance(item, Suggestion):
        text = ngettext("Suggested: %d site links to it.", "Suggested: %d sites link to it.", item.linker_count)
        reason = text % item.linker_count if item.linker_count else _("Suggested: an exploring crawl found it.")
        is_folder = target_of(item.url) != "/" and not platform_of(item.url)
        return Proposal(item.url, reason=reason, profile=replace(usual, scope="directory") if is_folder else None)
    assert isinstance(item, SharedLink)
    text = ngettext("Shared by %d author in the sources.", "Shared by %d authors in the sources.", item.author_count)
    page = SHORTCUTS["page"].applied_to(usual)
    return Proposal(item.url, item.title[:MAX_NAME], reason=text % item.author_count, profile=page, bucket=once)
