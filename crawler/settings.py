"""What one capture runs under."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from crawler import VERSION

SCOPES = ("file", "page", "directory", "host", "domain")


@dataclass(frozen=True)
class Settings:
    """Plain values only: they are frozen as JSON with the capture, and in each WARC file."""

    seeds: list[str]
    scope: str = "host"
    max_hops: int = 25
    max_embed_hops: int = 5
    max_urls: int = 100_000
    delay: float | None = None  # a fixed pause in seconds; None leaves it to `politeness.pause_after`
    user_agent: str = f"Mozilla/5.0 (compatible; Gleanery/{VERSION})"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Settings":
        """A setting that did not exist when the values were frozen gets its default."""
        return cls(**{field.name: values[field.name] for field in fields(cls) if field.name in values})
