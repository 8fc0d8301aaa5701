"""The schema's types, in words."""

import re
from typing import Any, NamedTuple

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

Json = dict[str, Any]

_CHOICE_LINE = re.compile(r"^\* `.*` - .*$", re.MULTILINE)  # drf-spectacular's legend of an enumeration
_WORDS = {
    "string": gettext_lazy("text"),
    "integer": gettext_lazy("whole number"),
    "number": gettext_lazy("number"),
    "boolean": gettext_lazy("true or false"),
    "object": gettext_lazy("object"),
    "date": gettext_lazy("date"),
    "date-time": gettext_lazy("date and time"),
    "time": gettext_lazy("time of day"),
    "uri": gettext_lazy("address"),
    "email": gettext_lazy("e-mail address"),
    "binary": gettext_lazy("file"),
}
_LIMITS = {
    "maxLength": gettext_lazy("Up to %s characters."),
    "maxItems": gettext_lazy("Up to %s items."),
    "maximum": gettext_lazy("At most %s."),
}
_STORAGE_LIMIT = 2**31 - 1  # what a column can hold is of no interest to a reader


class FieldRow(NamedTuple):
    """A parameter or a field."""

    name: str
    is_required: bool
    kind: str
    meaning: str
    choices: list[str]


def prose(text: str) -> SafeString:
    """Return a description as HTML. Descriptions use Markdown only for `code`."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(" ".join(_CHOICE_LINE.sub("", text).split()))))


def paragraphs(text: str) -> list[SafeString]:
    return [prose(part) for part in text.split("\n\n") if part.strip()]


class Shapes:
    """Describes types for one page. `linked` gathers the objects that the page links to, and so must describe."""

    def __init__(self, schema: Json) -> None:
        self._named: dict[str, Json] = schema["components"]["schemas"]
        self.linked: list[str] = []

    def resolved(self, shape: Json) -> Json:
        """Return the schema with its reference filled in, and that reference's name as `$name`."""
        if "$ref" in shape:
            name = shape["$ref"].rpartition("/")[2]
            return self._named[name] | {"$name": name}
        parts = [self.resolved(part) for key in ("allOf", "oneOf") for part in shape.get(key, [])]
        if not parts:
            return shape
        choices = [choice for part in parts for choice in part.get("enum", [])]
        return parts[0] | {"description": ""} | ({"enum": choices} if choices else {}) | shape

    def kind(self, shape: Json) -> str:
        shape = self.resolved(shape)
        fields, kind = shape.get("properties", {}), shape.get("type", "")
        if shape.get("$name", "").startswith("Paginated"):
            words = format_html(_("a page of {}"), self.kind(fields["results"]["items"]))
        elif fields and (name := shape.get("$name")):
            if name not in self.linked:
                self.linked.append(name)
            words = format_html('<a href="#object-{0}">{0}</a>', name)
        elif kind == "array":
            words = format_html(_("list of {}"), self.kind(shape.get("items", {})))
        elif isinstance(values := shape.get("additionalProperties"), dict) and values:
            words = format_html(_("{} by key"), self.kind(values))
        else:
            words = escape(_WORDS.get(shape.get("format", "")) or _WORDS.get(kind) or _("any JSON"))
        return format_html(_("{}, or null"), words) if shape.get("nullable") else words

    def row(self, name: str, shape: Json, is_required: bool, description: str = "") -> FieldRow:
        full = self.resolved(shape)
        meaning = prose(description or shape.get("description", ""))
        notes = [meaning if meaning[-1] in ".?" else f"{meaning}."] if meaning else []
        notes += [escape(words % f"{full[key]:,}") for key, words in _LIMITS.items() if _is_real_limit(full.get(key))]
        if (default := full.get("default")) not in (None, "", [], {}):
            notes.append(prose(_("By default, `%s`.") % (str(default).lower() if type(default) is bool else default)))
        listed = full.get("enum") or self.resolved(full.get("items", {})).get("enum", [])
        choices = [str(choice) for choice in listed if choice not in (None, "")]
        return FieldRow(name, is_required, self.kind(shape), mark_safe(" ".join(notes)), choices)

    def rows(self, shape: Json, *, is_sent: bool) -> list[FieldRow]:
        """Return a row for each field. In a request, the required fields come first."""
        shape = self.resolved(shape)
        required = shape.get("required", []) if is_sent else []
        rows = [self.row(name, each, name in required) for name, each in shape.get("properties", {}).items()]
        return sorted(rows, key=lambda row: not row.is_required)

    def objects(self) -> list[tuple[str, list[FieldRow]]]:
        found = []
        for name in self.linked:  # it grows as one object leads to another
            found.append((name, self.rows(self._named[name], is_sent=name.endswith("Request"))))
        return sorted(found)


def _is_real_limit(limit: float | None) -> bool:
    return limit is not None and limit < _STORAGE_LIMIT
