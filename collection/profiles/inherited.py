"""What a site gets if nothing is chosen for it, in a few words for a form's "Default"."""

from collections.abc import Callable

from django.utils.translation import gettext as _

from collection.models import Collection, ProducerType
from collection.profiles.crawl_settings import usual_profile
from collection.profiles.descriptions import in_brief

MAX_TYPES_NAMED = 3


def default_frequency(collection: Collection, kind: ProducerType | None) -> str:
    return str((kind and kind.default_bucket) or collection.default_bucket or _("Once")).lower()


def default_frequencies(collection: Collection) -> str:
    """Return the default frequency for sites of any type."""
    return _by_type(collection, lambda kind: default_frequency(collection, kind))


def default_scopes(collection: Collection) -> str:
    """Return what is captured by default of sites of any type."""
    return _by_type(collection, lambda kind: in_brief(usual_profile(collection, kind)))


def _by_type(collection: Collection, value_for: Callable[[ProducerType | None], str]) -> str:
    general = value_for(None)
    kinds = collection.producer_types.select_related("default_bucket")
    differing = [f"{kind}: {value_for(kind)}" for kind in kinds if value_for(kind) != general]
    if not differing:
        return general
    named = "; ".join(differing[:MAX_TYPES_NAMED]) + ("; …" if len(differing) > MAX_TYPES_NAMED else "")
    return f"{general} ({named})"
