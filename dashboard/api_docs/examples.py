"""A curl command for an operation, with the least that it needs."""

import json
import shlex
from typing import Any
from urllib.parse import urlencode

from django.conf import settings

from dashboard.api_docs.schema_types import Json, Shapes

_BY_NAME = {"slug": "election-2026", "collection": "election-2026", "url": "https://example.org/"}
_BY_FORMAT = {
    "date": "2026-11-03",
    "date-time": "2026-11-03T20:00:00Z",
    "time": "20:00",
    "uri": "https://example.org/",
    "email": "name@example.org",
    "binary": "@FILE",
}
JSON = "application/json"


def body_of(operation: Json, shapes: Shapes) -> tuple[str, Json]:
    """Return the media type and schema of the request's body. A file cannot go in JSON."""
    content = operation.get("requestBody", {}).get("content", {})
    if not content:
        return "", {}
    media_type = JSON if JSON in content else next(iter(content))
    shape = shapes.resolved(content[media_type].get("schema", {}))
    has_file = any(shape["properties"][name].get("format") == "binary" for name in shape.get("required", []))
    return "multipart/form-data" if has_file else media_type, shape


def curl(method: str, path: str, operation: Json, shapes: Shapes) -> str:
    needed: dict[str, Json] = {"path": {}, "query": {}, "header": {}}
    for each in operation.get("parameters", []):
        if each.get("required"):
            needed[each["in"]][each["name"]] = sample(each["name"], each["schema"], shapes)
    address = settings.APP_URL + path.format(**needed["path"])
    address += f"?{urlencode(needed['query'], safe=':/')}" if needed["query"] else ""
    sending = _sending(*body_of(operation, shapes), shapes)
    start = ["curl", *([] if method == "GET" or (method == "POST" and sending) else ["-X", method])]
    if any(_is_file(reply) for reply in operation["responses"].values()):
        start.append("-o FILE")
    lines = [" ".join([*start, shlex.quote(address)])]
    if is_guarded(operation):
        lines.append('-H "Authorization: Token $TOKEN"')
    lines += [f"-H {shlex.quote(f'{name}: {value}')}" for name, value in needed["header"].items()]
    return " \\\n  ".join([*lines, *sending])


def is_guarded(operation: Json) -> bool:
    return all(operation.get("security", [{}]))


def sample(name: str, shape: Json, shapes: Shapes) -> Any:
    shape = shapes.resolved(shape)
    if choices := shape.get("enum"):
        return choices[0]
    if fields := shape.get("properties"):
        wanted = shape.get("required") or [each for each in fields if each != "version"][:1]
        return {each: sample(each, fields[each], shapes) for each in wanted}
    if shape.get("type") == "array":
        return [sample(name, shape["items"], shapes)]
    text = _BY_NAME.get(name) or _BY_FORMAT.get(shape.get("format", ""), name.upper())
    number = max(shape.get("minimum", 1), min(shape.get("maximum", 1), 1))
    return {"integer": number, "number": number, "boolean": True, "object": {}}.get(shape.get("type", ""), text)


def _sending(media_type: str, shape: Json, shapes: Shapes) -> list[str]:
    if not media_type:
        return []
    body = sample("", shape, shapes)
    if media_type == "multipart/form-data":
        parts = {name: value[0] if isinstance(value, list) else value for name, value in body.items()}
        return [f"-F {shlex.quote(f'{name}={value}')}" for name, value in parts.items()]
    data = f"-d {shlex.quote(json.dumps(body))}" if media_type == JSON else "--data-binary @FILE"
    return [f'-H "Content-Type: {media_type}"', data]


def _is_file(reply: Json) -> bool:
    return any(each.get("schema", {}).get("format") == "binary" for each in reply.get("content", {}).values())
