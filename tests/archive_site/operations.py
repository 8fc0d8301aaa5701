"""The API's operations, each with the real data of its line in a routes*.py."""

import re
from contextlib import contextmanager
from functools import cache

from django.db import transaction
from django.urls import resolve, reverse

from collection.models import Collection
from core.api.schema import OnceGenerator
from tests.support.cast import ADMINISTRATOR, Cast
from tests.support.routes import World
from tests.test_permissions import ROUTES

NAMES = sorted({route.name for route in ROUTES if route.name.startswith("api:")})


def description():
    return OnceGenerator().get_schema(public=True)


def shape(schema):
    return description()["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


@cache
def operations():
    """By a route's name: its methods, each with its path in the description."""
    found = {}
    for path, methods in description()["paths"].items():
        for method, operation in methods.items():
            samples = {each["name"]: each["schema"].get("enum", ["1"])[0] for each in operation.get("parameters", ())}
            name = resolve(re.sub(r"\{(\w+)\}", lambda part, samples=samples: samples[part[1]], path)).view_name
            found.setdefault(name, {})[method] = path
    return found


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def prepared(name, method, web):
    """The world, a caller who is let in, an address that exists, and valid input if this very method has a line."""
    collection = Collection.objects.get(slug="vote")
    world = World(collection, Cast(collection), web)
    lines = [route for route in ROUTES if route.name == name]
    line = max(lines, key=lambda route: (route.method == method, len(route.allowed)))
    is_agents = name.startswith("api:agent-")
    caller = "agent" if is_agents else min(line.allowed, key=lambda who: who != ADMINISTRATOR, default=ADMINISTRATOR)
    if method == "get" and name.endswith("-list"):
        items = [route for route in ROUTES if route.name == name.removesuffix("-list") + "-detail"]
        if items and line.args is type(line).args:
            items[0].args(world)  # makes something to list
    address, data = reverse(name, args=line.args(world)), line.data(world)
    return world, caller, address, data if line.method == method else None


def walked(api, address, between=lambda: None, **query):
    items = []
    while address:
        page = api.get(address, query).json()
        items, address, query = items + page["results"], page["next"], None
        between()
    return items
