"""What to capture, in a curator's terms. A profile is a value, stored as JSON wherever one is chosen."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from crawler.settings import Rule, Step


@dataclass(frozen=True)
class Profile:
    """A limit of None is the crawler's default."""

    scope: str = "host"  # one of crawler.settings.SCOPES
    depth: int | None = None
    linked_pages: bool = False
    rules: list[Rule] = field(default_factory=list)  # from crawler.rules.make_rule
    robots: str = "obey"  # one of crawler.settings.ROBOTS_MODES
    robots_reason: str = ""
    max_urls: int | None = None
    max_bytes: int | None = None
    max_hours: float | None = None
    delay: float | None = None
    engine: str = "automatic"  # one of crawler.settings.ENGINES
    steps: list[Step] = field(default_factory=list)  # from crawler.steps.make_step
    max_films: int | None = None  # from other sites' players
    max_film_bytes: int | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Profile":
        return cls(**{known.name: values[known.name] for known in fields(cls) if known.name in values})


class Shortcut(NamedTuple):
    """A usual choice of object, depth and linked pages, under a name."""

    label: Any
    scope: str
    depth: int | None = None
    linked_pages: bool = False

    def applied_to(self, profile: Profile) -> Profile:
        return replace(profile, scope=self.scope, depth=self.depth, linked_pages=self.linked_pages)


SHORTCUTS = {
    "site": Shortcut(_("The whole site"), "host"),
    "site-and-links": Shortcut(_("The whole site, and the pages that it links to"), "host", linked_pages=True),
    "domain": Shortcut(_("The whole domain, with its subdomains"), "domain"),
    "three-levels": Shortcut(_("Three levels within this domain"), "domain", 3),
    "one-level": Shortcut(_("The front page, and one level below it"), "host", 1),
    "directory": Shortcut(_("This directory only"), "directory"),
    "page-and-links": Shortcut(_("This page, and the pages that it links to"), "page", linked_pages=True),
    "page": Shortcut(_("This page only"), "page"),
    "file": Shortcut(_("This file only"), "file"),
}


def shortcut_of(profile: Profile) -> str | None:
    return next((name for name, shortcut in SHORTCUTS.items() if shortcut.applied_to(profile) == profile), None)


class ProfileField(models.JSONField):
    """Holds a Profile, or None where the default applies."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.update(null=True, blank=True, editable=False)
        super().__init__(*args, **kwargs)

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        stored = super().from_db_value(value, expression, connection)
        return Profile.from_json(stored) if isinstance(stored, dict) else stored

    def get_prep_value(self, value: Any) -> Any:
        return super().get_prep_value(value.to_json() if isinstance(value, Profile) else value)
