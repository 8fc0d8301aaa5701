"""The schema's operations, grouped by their tags."""

from dataclasses import dataclass, field
from http import HTTPStatus
from typing import NamedTuple

from django.utils.text import slugify

from dashboard.api_docs.examples import JSON, body_of, curl, is_guarded
from dashboard.api_docs.schema_types import FieldRow, Json, Shapes, paragraphs, prose


class Route(NamedTuple):
    method: str
    path: str
    operation: Json

    @property
    def anchor(self) -> str:
        return self.operation["operationId"]

    @property
    def summary(self) -> str:
        return prose(self.operation.get("summary") or f"{self.method} {self.path}")


@dataclass
class Subject:
    name: str
    description: str = ""
    routes: list[Route] = field(default_factory=list)

    @property
    def slug(self) -> str:
        return slugify(self.name)


class Reply(NamedTuple):
    status: str
    meaning: str
    kind: str


class Described(NamedTuple):
    route: Route
    description: list[str]
    needs_token: bool
    parameters: list[FieldRow]
    media_type: str
    body: list[FieldRow]
    body_kind: str  # if it has no fields of its own
    replies: list[Reply]
    example: str


def subjects_of(schema: Json) -> list[Subject]:
    found = {tag["name"]: Subject(tag["name"], prose(tag.get("description", ""))) for tag in schema.get("tags", [])}
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            name = operation["tags"][0]
            found.setdefault(name, Subject(name)).routes.append(Route(method.upper(), path, operation))
    return [subject for subject in found.values() if subject.routes]


def described(route: Route, shapes: Shapes) -> Described:
    operation = route.operation
    given = sorted(operation.get("parameters", []), key=lambda each: (each["in"] != "path", not each.get("required")))
    media_type, body = body_of(operation, shapes)
    fields = shapes.rows(body, is_sent=True)
    return Described(
        route,
        [*paragraphs(operation.get("description", ""))],
        is_guarded(operation),
        [_parameter(each, shapes) for each in given],
        media_type,
        fields,
        shapes.kind(body) if media_type and not fields else "",
        [_reply(status, reply, shapes) for status, reply in sorted(operation["responses"].items()) if status < "400"],
        curl(route.method, route.path, operation, shapes),
    )


def errors_of(schema: Json) -> list[tuple[str, str]]:
    """Return each error status with its meaning, which is the same on every route."""
    named = {
        status: reply["$ref"].rpartition("/")[2]
        for operations in schema["paths"].values()
        for operation in operations.values()
        for status, reply in operation["responses"].items()
        if "$ref" in reply
    }
    return [
        (status, prose(schema["components"]["responses"][named[status]]["description"])) for status in sorted(named)
    ]


def _parameter(given: Json, shapes: Shapes) -> FieldRow:
    name = {"path": "{%s}", "header": "%s:"}.get(given["in"], "%s") % given["name"]
    return shapes.row(name, given["schema"], given.get("required", False), given.get("description", ""))


def _reply(status: str, reply: Json, shapes: Shapes) -> Reply:
    content = reply.get("content", {})
    kind = shapes.kind(content[JSON].get("schema", {})) if JSON in content else ", ".join(content)
    meaning = prose(reply.get("description", "")) or HTTPStatus(int(status)).phrase
    return Reply(status, meaning, shapes.kind({"format": "binary"}) if kind == "*/*" else kind)
