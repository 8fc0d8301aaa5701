"""What to capture, in a curator's terms. A profile is a value, stored as JSON wherever one is chosen."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from django.db import models

from crawler.settings import Rule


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

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Profile":
        return cls(**{known.name: values[known.name] for known in fields(cls) if known.name in values})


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
