"""Every route on the application's host, tried by every kind of user."""

from importlib import import_module

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse

from tests.support.cast import EVERYONE
from tests.support.needs import ROOT
from tests.support.routes import World

ROUTES = [
    route
    for path in sorted(ROOT.glob("tests/*/routes*.py"))
    if path.parent.name != "support"
    for route in import_module(f"tests.{path.parent.name}.{path.stem}").ROUTES
]


def names_in(patterns, namespace=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from names_in(
                pattern.url_patterns, namespace + (f"{pattern.namespace}:" if pattern.namespace else "")
            )
        else:
            yield f"{namespace}{pattern.name}"


def test_every_route_has_a_permission_test():
    assert set(names_in(get_resolver().url_patterns)) == {route.name for route in ROUTES}


@pytest.mark.sqlite_only
@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.name}")
def test_only_the_right_people_get_through(route, collection, cast, web):
    world = World(collection, cast, web)
    address, sign_in = reverse(route.name, args=route.args(world)), reverse("collection:sign_in") + "?next="
    route.data(world)  # so that what it makes outlasts each try
    admitted = set()
    for who in EVERYONE:
        with transaction.atomic():
            is_api = route.name.startswith("api:")
            client = cast.api(who) if is_api else cast.client(who)
            encoding = {"content_type": "application/json"} if is_api and route.method in ("put", "patch") else {}
            response = getattr(client, route.method)(address, route.data(world), **encoding)
            transaction.set_rollback(True)
        assert response.status_code < 500 and response.status_code != 405, who
        if response.status_code < 400 and not response.get("Location", "").startswith(sign_in):
            admitted.add(who)
    assert admitted == route.allowed
