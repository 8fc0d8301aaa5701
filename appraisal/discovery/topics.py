"""A collection's topic: the words of its sites and its description, and what its curators have decided."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

from django.db.models import QuerySet

from appraisal.discovery.words import Topic, stem, words_in
from appraisal.models import SiteLinks, Suggestion
from collection.models import Collection, Site


@dataclass
class Lessons:
    """What the nominated and the dismissed suggestions had in common."""

    liked: Counter[str] = field(default_factory=Counter)  # by stem
    disliked: Counter[str] = field(default_factory=Counter)
    hits: Counter[int] = field(default_factory=Counter)  # by the site that linked to them
    misses: Counter[int] = field(default_factory=Counter)

    def trust_in(self, site_id: int) -> float:
        """Return the weight of a site's vote, from 0 to 2. It rises as the site's links prove good."""
        return (4 + 2 * self.hits[site_id]) / (4 + self.hits[site_id] + self.misses[site_id])


def linking_sites(collection: Collection) -> QuerySet[SiteLinks]:
    return SiteLinks.objects.filter(site__collection=collection).exclude(site__state=Site.State.REJECTED).order_by("pk")


def lessons_of(collection: Collection) -> Lessons:
    """Count what the decided suggestions had in common. One nominated and then rejected counts as dismissed."""
    lessons = Lessons()
    decided = Suggestion.objects.filter(collection=collection).exclude(state=Suggestion.State.OPEN)
    for state, site_state, words, linkers in decided.values_list("state", "site__state", "words", "linkers"):
        is_liked = state == Suggestion.State.NOMINATED and site_state != Site.State.REJECTED
        (lessons.liked if is_liked else lessons.disliked).update(set(map(stem, words.split())))
        (lessons.hits if is_liked else lessons.misses).update(linkers)
    return lessons


def topic_of(collection: Collection, lessons: Lessons, keywords: str = "") -> Topic:
    """Build the collection's topic. The selection policy is left out, since it also names what does not belong."""
    typed = ",".join([keywords, *collection.sources.values_list("keywords", flat=True)])
    wanted = (term for term in typed.split(",") if not term.strip().startswith("-"))
    stated = words_in(" ".join([collection.title, collection.description[:1000], *wanted]))
    texts = linking_sites(collection).exclude(words="").values_list("words", flat=True)
    step = texts.count() // 5000 + 1  # in a vast collection, 5,000 sites are enough
    topic = Topic([text.split() for text in islice(texts.iterator(500), 0, None, step)], stated)
    topic.learn(lessons.liked, lessons.disliked)
    return topic
