"""What the OpenAPI description says of every operation. Its words are in schema.toml, and in the routes' docstrings."""

import inspect
import re
import tomllib
from pathlib import Path
from typing import Any

from drf_spectacular.openapi import AutoSchema

WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
_SUFFIXES = {"GET": "retrieve", "POST": "create", "PUT": "replace", "PATCH": "update", "DELETE": "delete"}
_VERBS = {"retrieve": "Read", "create": "Add", "partial_update": "Change", "destroy": "Delete"}
_ERRORS = {
    "400": ("BadInput", "The input is wrong, or the action does not apply now."),
    "401": ("NoToken", "The token is missing, unknown or revoked."),
    "403": ("Forbidden", "The token's role or limits do not allow it."),
    "404": ("NotFound", "It does not exist, or the caller may not see it."),
    "409": ("Conflict", "It has changed since it was read, or is not ready."),
    "413": ("TooLarge", "The request is too large."),
    "415": ("WrongMediaType", "The body is not of a type that this route reads."),
    "429": ("Throttled", "Too many requests in this minute."),
    "500": ("ServerError", "A fault in the server."),
    "503": ("TooSlow", "A route that needs no token reached its limit of work."),
}
_ERROR_SHAPE = {
    "type": "object",
    "required": ["code", "detail", "fields"],
    "properties": {
        "code": {"type": "string", "description": "For programs, such as `invalid`. More codes may be added."},
        "detail": {"type": "string", "description": "For people. Its wording may change."},
        "fields": {
            "type": "object",
            "description": "What is wrong with each value, by its path, such as `profile.rules.0.value`.",
            "additionalProperties": {"type": "array", "items": {"type": "string"}},
        },
    },
}


class Operation(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if not operation:
            return None
        responses = operation["responses"]
        if self.method == "POST" and self._action != "create" and "201" not in responses:  # an action, not a new item
            operation["operationId"] = operation["operationId"].removesuffix("_create")
        if "summary" not in operation:
            self._summarise(operation)
        for status, (name, _meaning) in _ERRORS.items():
            needs_write = status == "415" or (status == "409" and status not in responses)
            if self.method != "GET" or not needs_write:
                responses[status] = {"$ref": f"#/components/responses/{name}"}
        return operation

    def get_operation_id(self) -> str:
        is_list = self.method == "GET" and self._is_list_view()
        return "_".join([*self._tokenize_path(), "list" if is_list else _SUFFIXES[self.method]]).replace("-", "_")

    def get_description(self) -> str:  # type: ignore[override]  # drf-spectacular's takes no arguments
        """Return the method's docstring. The class's describes its items, so it serves only the standard methods."""
        own = getattr(self.view, self._action)
        text = own.__doc__ if not own.__module__.startswith("rest_framework") else None
        is_usual = self._action in ("list", *_VERBS, self.method.lower())
        return " ".join(inspect.cleandoc(text or (is_usual and type(self.view).__doc__) or "").split())

    def get_tags(self) -> list[str]:
        """Return the subject that names the longest prefix of the path."""
        path = "/".join(self._tokenize_path()) + "/"
        subjects = (
            (len(start), tag["name"]) for tag in WORDS["tags"] for start in tag["paths"] if path.startswith(f"{start}/")
        )
        return [max(subjects, default=(0, "Other"))[1]]

    def _summarise(self, operation: dict[str, Any]) -> None:
        """Set the summary from schema.toml, or from the route's name, or else from the docstring's first sentence."""
        plural = " ".join(self._tokenize_path()).replace("-", " ")
        singular = re.sub("ies$", "y", plural).removesuffix("s")
        if summary := WORDS["summaries"].get(operation["operationId"]):
            operation["summary"] = summary
        elif self._action == "list" and self._is_list_view():
            operation["summary"] = f"List {plural}"
        elif self._action in _VERBS and not getattr(self.view, self._action).__doc__:
            operation["summary"] = f"{_VERBS[self._action]} {'an' if singular[0] in 'aeio' else 'a'} {singular}"
        elif "description" in operation:
            first, _stop, rest = operation.pop("description").partition(". ")
            operation |= {"summary": first.removesuffix(".")} | ({"description": rest} if rest else {})

    @property
    def _action(self) -> str:
        return getattr(self.view, "action", None) or self.method.lower()


def add_shared_parts(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    responses: dict[str, Any] = {name: {"description": text, "content": content} for name, text in _ERRORS.values()}
    wait = {"description": "The seconds to wait.", "required": True, "schema": {"type": "integer"}}
    responses["Throttled"]["headers"] = {"Retry-After": wait}
    result["components"]["responses"] = responses
    result["components"]["schemas"]["Error"] = _ERROR_SHAPE
    result["info"]["description"] = WORDS["description"]
    result["tags"] = [{"name": tag["name"], "description": tag["description"]} for tag in WORDS["tags"]]
    return result
