"""From a site and its profile to the settings that a capture of it runs under."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from django.conf import settings
from django.db.models import Prefetch, QuerySet

from collection.models import Collection, ProducerType, Seed, Site
from collection.profiles import Profile
from collection.profiles.rules import listed_rules
from collection.profiles.scope import reach_of
from crawler.settings import Rule, Settings, user_agent_for

FOR_OWNERS_PATH = "for-site-owners/"  # `reverse` would make commands and workers load every view


def with_capture_details(sites: QuerySet[Site]) -> QuerySet[Site]:
    """Load what the functions below read, in a fixed number of queries."""
    seeds = Prefetch("seeds", Seed.objects.current().main_first(), to_attr="current_seeds")
    return sites.select_related("collection", "producer__type").prefetch_related(seeds)


def profile_of(site: Site) -> Profile:
    """Return the site's own profile, or else its producer type's, or else its collection's."""
    return site.profile or usual_profile(site.collection, site.producer.type)


def usual_profile(collection: Collection, kind: ProducerType | None) -> Profile:
    return (kind and kind.default_profile) or collection.default_profile or Profile()


def bucket_id_of(site: Site) -> int | None:
    """Return the id of the site's bucket, with the same defaults. None means no repeated captures."""
    kind = site.producer.type
    return site.bucket_id or (kind.default_bucket_id if kind else None) or site.collection.default_bucket_id


def user_agent() -> str:
    return user_agent_for(settings.INSTITUTION, f"{settings.APP_URL}/{FOR_OWNERS_PATH}")


class SettingsMaker:
    """Builds crawl settings. Make one for a batch of sites, so that it reads what they have in common once."""

    def __init__(self) -> None:
        self._agent = user_agent()
        self._listed_rules = cache(listed_rules)

    def own_list(self, collection_id: int) -> list[Rule]:
        """Return a collection's inclusions and exclusions, without the archive's."""
        return [rule for rule in self._listed_rules(collection_id) if rule["source"] == "collection"]

    def settings_for(self, site: Site, profile: Profile | None = None, more_rules: Iterable[Rule] = ()) -> Settings:
        """Return the settings for a site from `with_capture_details`. They have no seeds if all have ended."""
        profile = profile or profile_of(site)
        limits: dict[str, Any] = {
            "max_hops": profile.depth,
            "max_urls": profile.max_urls,
            "max_bytes": profile.max_bytes,
            "max_films": profile.max_films,
            "max_film_bytes": profile.max_film_bytes,
            "max_seconds": profile.max_hours and profile.max_hours * 3600,
        }
        seeds = [seed.url for seed in site.current_seeds]  # type: ignore[attr-defined]
        reach = reach_of(profile.scope, seeds)
        return Settings(
            seeds,
            scope=reach.scope,
            scope_prefixes=reach.prefixes,
            linked_pages=profile.linked_pages,
            rules=[*self._listed_rules(site.collection_id), *profile.rules, *reach.rules, *more_rules],
            robots=profile.robots,
            robots_reason=profile.robots_reason,
            delay=profile.delay,
            engine=profile.engine,
            steps=profile.steps,
            user_agent=self._agent,
            **{name: limit for name, limit in limits.items() if limit is not None},
        )
