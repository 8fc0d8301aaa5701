"""How lists say how often and how much to capture: in our words, and in Archive-It's."""

import json
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from collection.buckets import ONCE, STANDARD
from collection.models import Bucket, Collection
from collection.profiles import SHORTCUTS, Profile
from collection.profiles.validation import validated
from collection.schema.values import name_key
from crawler.rules import BadRuleError, make_rule
from crawler.settings import SCOPES

# A collection gains one of these only when a list asks for it.
_BUCKETS = STANDARD | {
    "twice-daily": (gettext_lazy("Twice a day"), "0 1,13 * * *"),
    "two-month": (gettext_lazy("Every two months"), "0 1 1 1,3,5,7,9,11 *"),
    "six-month": (gettext_lazy("Every six months"), "0 1 1 1,7 *"),
}
_FREQUENCY_WORDS = {
    ONCE: "none onetime onceonly test",  # Archive-It's NONE is a seed that is on no schedule
    "twice-daily": "twelvehours 12hours",
    "two-month": "bimonthly",
    "six-month": "semiannual semiannually twiceayear halfyearly",
    "yearly": "annual annually",
}
# An Archive-It seed's standard scope is its directory, and "+" adds each outside page that it links to.
_SEED_TYPES = {
    **dict.fromkeys(("normal", "standard", "default"), ("directory", False)),
    **dict.fromkeys(("standardplus", "standardplusexternallinks", "onehopoff"), ("directory", True)),
    **dict.fromkeys(("onepage", "onepageonly", "crawlonepageonly"), ("page", False)),
    **dict.fromkeys(("onepageplus", "onepageplusexternallinks", "onehoponly", "newsrssfeed", "rss"), ("page", True)),
}
_SHAPES: dict[str, dict[str, Any]] = {
    **{name: {"scope": scope, "linked_pages": linked} for name, (scope, linked) in _SEED_TYPES.items()},
    **{
        name_key(name): {"scope": shortcut.scope, "depth": shortcut.depth, "linked_pages": shortcut.linked_pages}
        for name, shortcut in SHORTCUTS.items()
    },
    **{scope: {"scope": scope} for scope in SCOPES},
}


class Frequencies:
    def __init__(self, collection: Collection) -> None:
        self.stored = list(collection.buckets.all())
        by_slug = {
            slug: Bucket(collection=collection, slug=slug, name=str(name), rule=rule)
            for slug, (name, rule) in _BUCKETS.items()
        }
        by_slug |= {bucket.slug: bucket for bucket in self.stored}
        self._named = {word: by_slug[slug] for slug, words in _FREQUENCY_WORDS.items() for word in words.split()}
        for bucket in (*by_slug.values(), *self.stored):
            self._named |= {name_key(bucket.slug): bucket, name_key(bucket.name): bucket}

    def named(self, text: str) -> Bucket | None:
        """Return the bucket that the text names, unsaved if the collection does not have it yet."""
        return self._named.get(name_key(text))


def shape_named(text: str) -> dict[str, Any] | None:
    """Return the values that a scope, a shortcut or a seed type gives to a profile."""
    return _SHAPES.get(name_key(text.replace("+", "plus")))


def is_seed_type(text: str) -> bool:
    return name_key(text.replace("+", "plus")) in _SEED_TYPES


def details_text(profile: Profile) -> str:
    """Return, as JSON, where a profile differs from the default, apart from its scope."""
    usual = Profile(profile.scope).to_json()
    return json.dumps({name: value for name, value in profile.to_json().items() if value != usual[name]})


def profile_in(text: str) -> Profile:
    """Read what `details_text` wrote, and validate it, since a person may have edited it."""
    try:
        given = dict(json.loads(text))
        rules = [make_rule(rule["action"], rule["kind"], rule["value"]) for rule in given.pop("rules", [])]
        return validated(Profile(rules=rules, **given))
    except (BadRuleError, ValidationError) as error:
        cause = " ".join(getattr(error, "messages", [str(error)]))
        raise ValidationError(_("The profile's details are wrong: %s") % cause) from None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise ValidationError(_("The profile's details cannot be read. Copy them from an export.")) from None
