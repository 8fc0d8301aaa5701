"""The requests with which a token might reach into another collection, for every operation in the URL configuration."""

import io
import json
import re
import zipfile
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import urlencode

from django.db import transaction
from django.urls import URLResolver, get_resolver, resolve
from rest_framework.views import APIView

from core.api.schema import OnceGenerator
from dashboard.api_docs.examples import body_of, sample
from dashboard.api_docs.schema_types import Shapes
from tests.support import make
from tests.support.planting import MARKER, OTHER, THEIRS

_METHODS = ("get", "post", "put", "patch", "delete")
# Times, and what follows from the time or from chance.
_UNSTEADY = re.compile(
    r'\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z]*|"(free_bytes|seed|heat)": ?[\d.]+|/(answer|datasets)/\w+|"key":"\w{32}"'
    r"|/shared/[\w-]+"
)


@dataclass(frozen=True)
class Try:
    name: str
    method: str
    address: str
    body: str = ""
    form: dict | None = field(default=None, compare=False)  # in place of the body, if it holds a file

    def __str__(self):
        return f"{self.method.upper()} {self.address} {self.body}".strip()

    def send(self, client):
        """The status and the content, as text. Whatever the request changed is undone."""
        with transaction.atomic():
            if self.form:
                for file in _files(self.form):
                    file.seek(0)
                reply = client.post(self.address, self.form)
            else:
                reply = client.generic(self.method.upper(), self.address, self.body, "application/json")
            content = repr(reply.exc_info[1]).encode() if reply.exc_info else make.body(reply)
            transaction.set_rollback(True)
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as packed:
                content = b"".join(map(packed.read, packed.namelist()))
        return f"{reply.status_code} {_UNSTEADY.sub('', content.decode(errors='replace'))}"


@cache
def operations():
    """The name and method of everything that takes a token."""

    def within(patterns, namespace):
        for each in patterns:
            if isinstance(each, URLResolver):
                yield from within(each.url_patterns, namespace + (f"{each.namespace}:" if each.namespace else ""))
            elif issubclass(view := getattr(each.callback, "cls", object), APIView):
                has = getattr(each.callback, "actions", None) or dir(view)
                offered = (method for method in _METHODS if method in has and method in view.http_method_names)
                yield from ((namespace + each.name, method) for method in offered)

    return [key for key in within(get_resolver().url_patterns, "") if key[0] != "api:schema"]  # which reads no data


def tries_of(names, ours, theirs, shared_url):
    schema = OnceGenerator().get_schema(public=True)
    shapes, described = Shapes(schema), {}
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            guessed = _filled(path, operation, shapes, 1, "vote"), _filled(path, operation, shapes, THEIRS, OTHER)
            described[resolve(guessed[0][0]).view_name, method] = operation, *guessed

    found = []
    for name, method in (key for key in operations() if key[0] in names):
        operation, guessed_ours, guessed_theirs = described.get((name, method), ({}, [], []))
        own, others = [*ours.addresses[name], *guessed_ours][0], [*theirs.addresses[name], *guessed_theirs]
        fields, usual = _input(method, operation, shapes)
        usual = ours.data.get((name, method), usual)
        usual = usual | {key: value for key, value in (("collection", "vote"), ("url", shared_url)) if key in usual}

        asked = [(address, usual) for address in (own, *guessed_ours[1:], *others)]
        if given := theirs.data.get((name, method)):
            asked += [(address, given) for address in (own, *theirs.addresses[name])]
        values = [(key, _their_value(key, shape, shapes, shared_url)) for key, shape in fields.items()]
        if name == "preservation:wasapi":  # whose parameters are not in the schema
            files = [address.rpartition("/")[2] for address in theirs.addresses["preservation:wasapi_file"]]
            values = [
                ("collection", OTHER),
                ("collection", THEIRS),
                ("crawl", THEIRS),
                *(("filename", f) for f in files),
            ]
        asked += [(own, usual | {key: value}) for key, value in values if value]
        found += [_try(name, method, *each) for each in asked]
    return list(dict.fromkeys(found))


def _filled(path, operation, shapes, number, slug):
    """One address, or one for each choice that the path offers."""
    given = [each for each in operation.get("parameters", []) if each["in"] == "path"]
    values = {each["name"]: shapes.resolved(each["schema"]).get("enum", [number]) for each in given}
    most = max(map(len, values.values()), default=1)
    choices = [{name: each[n % len(each)] for name, each in values.items()} for n in range(most)]
    return [path.format(**choice | {"slug": slug}) for choice in choices]


def _input(method, operation, shapes):
    """The parameters or fields that it takes, and values for those that it needs."""
    if method == "get":
        return {each["name"]: each["schema"] for each in operation.get("parameters", []) if each["in"] == "query"}, {}
    shape = body_of(operation, shapes)[1]
    return (shape["properties"], sample("", shape, shapes)) if "properties" in shape else ({}, {})


def _their_value(name, shape, shapes, shared_url):
    """What a parameter or field would hold to name something of the other collection's."""
    shape = shapes.resolved(shape)
    if shape.get("type") == "array":
        return (value := _their_value(name, shape["items"], shapes, shared_url)) and [value]
    if name in ("collection", "copy_of"):
        return OTHER
    if shape.get("type") == "integer" and name not in ("page", "page_size") and shape.get("maximum", THEIRS) >= THEIRS:
        return THEIRS
    return {"url": shared_url, "q": MARKER}.get(name)


def _try(name, method, address, data):
    if method == "get":
        return Try(name, method, f"{address}?{urlencode(data, doseq=True)}".removesuffix("?"))
    return Try(name, method, address, json.dumps(data, default=str), data if _files(data) else None)


def _files(data):
    return [value for value in data.values() if hasattr(value, "seek")]
