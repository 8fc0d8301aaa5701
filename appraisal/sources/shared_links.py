"""Storing the links that sources bring, and ranking them by their authors and freshness."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache
from math import log2

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from acquisition.links.site_matching import is_furniture, looks_shortened
from appraisal.models import Mention, SharedLink, Source
from appraisal.sources.posts import Keywords, Post
from collection.models import Collection
from collection.sites.seed_keys import seed_key
from core.batches import batches
from core.db.writers import insert, insert_rows
from crawler.content.fingerprints import brief_hash
from crawler.urls import MAX_SEED_LENGTH

HALF_LIFE = timedelta(days=2)


def heat_of(times: Iterable[datetime]) -> float:
    """Return the logarithm of the votes' sum as of 1970, so that it never ages. A vote halves every HALF_LIFE."""
    ages = [at.timestamp() / HALF_LIFE.total_seconds() for at in times]
    newest = max(ages, default=0)
    return newest + log2(sum(2 ** (age - newest) for age in ages) or 1)


def heat_now(link: SharedLink) -> float:
    """Return the link's heat, as the number of authors who would have to share it this minute to match it."""
    return 2 ** (link.heat - heat_of([timezone.now()]))


def ranked_links(collection: Collection) -> QuerySet[SharedLink]:
    """Return the links in a post that matches its source's keywords, the best first."""
    return SharedLink.objects.filter(collection=collection, author_count__gt=0).order_by("-heat", "pk")


def store_posts(source: Source, posts: Sequence[Post]) -> None:
    """Store the links in the posts, skipping posts that the source has already."""
    now, keywords = timezone.now(), Keywords(source.keywords)
    undated_at = now if source.url else min((post.at for post in posts if post.at), default=now)
    shares = {}
    for post in posts:
        name = brief_hash(f"{post.author}\n{post.text[:200]}\n{post.at or ''}")
        for url in post.links:
            if not is_furniture(url):
                shares[name, brief_hash(url)] = post, url
    touched: set[int] = set()
    for batch in batches(shares, 400):
        with transaction.atomic():
            _lock(source.collection_id)
            had = set(source.mentions.filter(post__in={name for name, _given in batch}).values_list("post", "given"))
            new = {pair: shares[pair] for pair in batch if pair not in had}
            links = _links_for(source.collection_id, {given: share for (_name, given), share in new.items()})
            rows = []
            for (name, given), (post, _url) in new.items():
                link, at = links[given], min(post.at or undated_at, now)
                matches = keywords.match(post.text, link.url, link.title)
                rows.append((link.pk, name, given, post.author[:200], at, post.text, matches))
            insert_rows(Mention(source=source), ("link", "post", "given", "author", "at", "text", "matches"), rows)
            touched |= {row[0] for row in rows}
    recount(touched)


def recount(link_ids: Iterable[int]) -> None:
    for batch in batches(link_ids, 400):
        latest: dict[int, dict[str, datetime]] = defaultdict(dict)
        mentions = Mention.objects.filter(link__in=batch, matches=True).order_by("at")
        for link, author, post, at in mentions.values_list("link", "author", "post", "at").iterator():
            latest[link][author.casefold().removeprefix("@") or post] = at
        with transaction.atomic():
            for pk in batch:
                times = latest[pk].values()
                SharedLink.objects.filter(pk=pk).update(
                    author_count=len(times), last_shared_at=max(times, default=None), heat=heat_of(times)
                )


def rematch(mentions: QuerySet[Mention]) -> None:
    """Match mentions again, after their source's keywords or their link's address or title have changed."""
    keywords = cache(Keywords)
    changed = defaultdict(list)
    touched = set()
    rows = mentions.values_list("pk", "link", "matches", "source__keywords", "text", "link__url", "link__title")
    for pk, link, matched, typed, *texts in rows.iterator():
        if keywords(typed).match(*texts) != matched:
            changed[not matched].append(pk)
            touched.add(link)
    for matches, ids in changed.items():
        for batch in batches(ids):
            Mention.objects.filter(pk__in=batch).update(matches=matches)
    recount(touched)


@transaction.atomic
def settle(link: SharedLink, url: str, title: str, problem: str) -> None:
    """Record a visit, which ended at `url`. If another link has that address, the two become one."""
    _lock(link.collection_id)
    links = SharedLink.objects.filter(collection=link.collection_id)
    if not (fresh := links.filter(pk=link.pk).first()):
        return
    key = seed_key(url)[:MAX_SEED_LENGTH]
    if kept := links.filter(key=key).exclude(pk=link.pk).first():
        fresh.mentions.update(link=kept)
        if kept.state == SharedLink.State.OPEN:
            for name in ("state", "site_id", "decided_by_id", "decided_at", "admitted_by_id"):
                setattr(kept, name, getattr(fresh, name))
        fresh.delete()
    kept = kept or fresh
    kept.url = url
    kept.key = key
    kept.title = kept.title or fresh.title or title
    kept.visited_at, kept.problem = timezone.now(), problem
    kept.save()
    rematch(kept.mentions.all())
    recount([kept.pk])


def drop_mentions(mentions: QuerySet[Mention], collection_id: int) -> None:
    """Delete mentions, and the links that were in no other post unless someone has decided on them."""
    touched = set(mentions.filter(matches=True).values_list("link", flat=True))
    mentions.delete()
    undecided = SharedLink.objects.filter(collection=collection_id, state=SharedLink.State.OPEN)
    undecided.exclude(Exists(Mention.objects.filter(link=OuterRef("pk")))).delete()
    recount(touched)


def _lock(collection_id: int) -> None:
    list(Collection.objects.filter(pk=collection_id).select_for_update(no_key=True).values_list("pk"))


def _links_for(collection_id: int, shares: dict[str, tuple[Post, str]]) -> dict[str, SharedLink]:
    """Return the links by the hash of each address as written. A short one that was followed keeps its target."""
    links = SharedLink.objects.filter(collection=collection_id)
    earlier = Mention.objects.filter(source__collection=collection_id, given__in=shares).values_list("given")
    led_to = dict(earlier.annotate(Max("link")))
    keys = {given: seed_key(url) for given, (_post, url) in shares.items() if given not in led_to}
    by_id = links.in_bulk(led_to.values())
    by_key = {link.key: link for link in links.filter(key__in=keys.values())}
    new = {}
    for given, key in keys.items():
        post, url = shares[given]
        if key not in by_key:
            title = post.title[:300] if url == post.links[0] else ""
            is_short = looks_shortened(url)
            new[key] = SharedLink(collection_id=collection_id, key=key, url=url, title=title, is_short=is_short)
    insert(list(new.values()))
    by_key |= new
    return {given: by_key[keys[given]] if given in keys else by_id[led_to[given]] for given in shares}
