"""Every route on the application's host, tried by every kind of user."""

from copy import deepcopy
from importlib import import_module

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from collection.models import AuditEntry, Collection
from tests.support.cast import ADMINISTRATOR, EVERYONE, Cast, make_collection
from tests.support.needs import ROOT
from tests.support.routes import World

FILES = ("text/csv", "application/octet-stream", "application/zip", "application/mets+xml", "application/warc")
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


def keys_of(cast, who):
    return cast.client(who).cookies, cast.api(who).defaults


@pytest.fixture(scope="module")
def signed_in(django_db_setup, django_db_blocker):
    """The collection, and everyone's cookies and token. Made once: that takes longer than trying most routes."""
    outer = transaction.atomic()
    outer._from_testcase = True  # as Django's own TestCase does, so that durable blocks are allowed inside
    with django_db_blocker.unblock():
        outer.__enter__()
        cast = Cast(make_collection())
        # One route is open only while there is no administrator.
        keys = {who: keys_of(cast, who) for who in EVERYONE if who != ADMINISTRATOR}
    yield keys
    with django_db_blocker.unblock():
        transaction.set_rollback(True)
        outer.__exit__(None, None, None)


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.name}")
def test_only_the_right_people_get_through(route, signed_in, db, web):
    collection = Collection.objects.get(slug="vote")
    world = World(collection, Cast(collection), web)
    address, sign_in = reverse(route.name, args=route.args(world)), reverse("collection:sign_in") + "?next="
    route.data(world)  # so that what it makes outlasts each try
    admitted = set()
    for who in EVERYONE:
        with transaction.atomic():
            is_api = route.name.startswith("api:")
            cookies, with_token = signed_in.get(who) or keys_of(world.cast, who)
            client = Client(**with_token) if is_api else Client(headers={"host": "localhost:8000"})
            client.cookies.update({} if is_api else deepcopy(cookies))
            encoding = {"content_type": "application/json"} if is_api and route.method in ("put", "patch") else {}
            response = getattr(client, route.method)(address, route.data(world), **encoding)
            if response.get("Content-Disposition", "").startswith("attachment"):
                assert AuditEntry.objects.filter(action="downloaded", subjects=address).count() == 1, who
            else:
                assert response.get("Content-Type", "").partition(";")[0] not in FILES, (
                    "It would not be in the audit log."
                )
            transaction.set_rollback(True)
        assert response.status_code < 500 and response.status_code != 405, who
        if response.status_code < 400 and not response.get("Location", "").startswith(sign_in):
            admitted.add(who)
    assert admitted == route.allowed
