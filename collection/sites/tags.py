"""Curators' own labels on sites."""

import json
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import connection
from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Cast, StrIndex, Upper
from django.utils.translation import gettext as _

from collection.models import Site
from core.text import folded, printable

MAX_TAGS = 50
MAX_LENGTH = 100


def clean_tags(texts: Iterable[str]) -> list[str]:
    """Return the tags, sorted and each once whatever its case. Commas and semicolons separate tags."""
    tags: dict[str, str] = {}
    for text in texts:
        for part in printable(text).replace(";", ",").split(","):
            if tag := " ".join(part.split()):
                tags.setdefault(tag.casefold(), tag)
    if len(tags) > MAX_TAGS or any(len(tag) > MAX_LENGTH for tag in tags.values()):
        message = _("A site has at most %(most)d tags, of up to %(length)d characters. Put commas between them.")
        raise ValidationError(message % {"most": MAX_TAGS, "length": MAX_LENGTH})
    return sorted(tags.values(), key=folded)


def tags_in(sites: QuerySet[Site]) -> list[str]:
    lists = sites.order_by().values_list("tags", flat=True).distinct()
    return sorted({tag for tags in lists for tag in tags}, key=folded)


def tagged(sites: QuerySet[Site], tag: str) -> QuerySet[Site]:
    # SQLite cannot look inside JSON lists through Django, so both databases search the text as they write it.
    quoted = json.dumps(tag, ensure_ascii=connection.vendor == "sqlite")
    # PostgreSQL takes a LIKE on such text to match next to nothing, and plans its joins accordingly.
    return sites.alias(tag_at=StrIndex(Upper(Cast("tags", TextField())), Upper(Value(quoted)))).filter(tag_at__gt=0)
