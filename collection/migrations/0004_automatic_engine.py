"""Every stored profile names an engine, and it is "plain" unless someone chose another.

So Plain counts as chosen only where it replaced a browser: one that the owner used before, or that its default used.
"""

from dataclasses import replace
from typing import Any

from django.db import migrations
from django.db.models import Q

NAMES_A_BROWSER = Q(text__contains="Open every page in a browser") | Q(text__contains="need JavaScript in a browser")


def move_to_automatic(apps: Any, schema_editor: Any) -> None:
    events = apps.get_model("collections", "Event").objects.filter(NAMES_A_BROWSER, kind="profile")
    with_browser = set(events.values_list("site", flat=True))
    collections = apps.get_model("collections", "Collection").objects
    kinds = apps.get_model("collections", "ProducerType").objects
    sites = apps.get_model("collections", "Site").objects

    switched_at = {}  # when a default was last given a browser, as the timelines of its sites tell
    for collection in collections.filter(default_profile__isnull=False):
        switched_at[collection] = _last_news(events, collection.pk, collection.title)
    for kind in kinds.filter(default_profile__isnull=False):
        switched_at[kind] = _last_news(events, kind.collection_id, kind.name)

    plain = sites.filter(profile__engine="plain").select_related("collection", "producer__type")
    for site in list(plain):
        if site.pk not in with_browser and not _overrides_a_browser(site, switched_at):
            sites.filter(pk=site.pk).update(profile=replace(site.profile, engine="automatic"))

    for owner, at in switched_at.items():
        if owner.default_profile.engine == "plain" and not at:
            moved = replace(owner.default_profile, engine="automatic")
            type(owner).objects.filter(pk=owner.pk).update(default_profile=moved)


def _last_news(events: Any, collection_id: int, owner_name: str) -> Any:
    news = events.filter(site__collection=collection_id, text__contains=f"profile of “{owner_name}”")
    return news.order_by("at").values_list("at", flat=True).last()


def _overrides_a_browser(site: Any, switched_at: dict[Any, Any]) -> bool:
    """Return whether a site got its own profile after its default had been given a browser."""
    kind = site.producer.type
    owner = kind if kind and kind.default_profile else site.collection
    if not owner.default_profile:
        return False
    if switched_at[owner]:
        return site.created_at > switched_at[owner]
    return owner.default_profile.engine != "plain"


class Migration(migrations.Migration):
    dependencies = [("collections", "0003_hide_reasons_and_present_names")]

    operations = [migrations.RunPython(move_to_automatic, migrations.RunPython.noop, elidable=True)]
