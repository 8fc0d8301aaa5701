"""A collection's topic: the words of its sites and its description, and what its curators have decided."""

from collections import Counter
from dataclasses import dataclass, field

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
        """From 0 to 2: a site whose links have proved good has a louder vote."""
        return (4 + 2 * self.hits[site_id]) / (4 + self.hits[site_id] + self.misses[site_id])


def speaking_sites(collection: Collection) -> QuerySet[SiteLinks]:
    return SiteLinks.objects.filter(site__collection=collection).exclude(site__state=Site.State.REJECTED).order_by("pk")


def lessons_of(collection: Collection) -> Lessons:
    """A suggestion that was nominated and then rejected counts as dismissed."""
    lessons, decided = Lessons(), Suggestion.objects.filter(collection=collection).exclude(state=Suggestion.State.OPEN)
    for state, site_state, words, linkers in decided.values_list("state", "site__state", "words", "linkers"):
        is_liked = state == Suggestion.State.NOMINATED and site_state != Site.State.REJECTED
        (lessons.liked if is_liked else lessons.disliked).update(set(map(stem, words.split())))
        (lessons.hits if is_liked else lessons.misses).update(linkers)
    return lessons


def own_words(collection: Collection) -> list[list[str]]:
    """Of each captured site or, in a vast collection, of 5,000 of them."""
    texts = speaking_sites(collection).exclude(words="").values_list("words", flat=True)
    step = texts.count() // 5000 + 1
    return [text.split() for number, text in enumerate(texts.iterator(500)) if not number % step]


def topic_of(collection: Collection, lessons: Lessons, keywords: str = "") -> Topic:
    """The selection policy is left out, since it also names what does not belong."""
    typed = ",".join([keywords, *collection.sources.values_list("keywords", flat=True)])
    wanted = (term for term in typed.split(",") if not term.strip().startswith("-"))
    stated = words_in(" ".join([collection.title, collection.description[:1000], *wanted]))
    topic = Topic(own_words(collection), stated)
    topic.learn(lessons.liked, lessons.disliked)
    return topic
