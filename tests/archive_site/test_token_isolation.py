"""A token for one collection learns nothing private about another, and changes nothing there.

Every operation of the API and of WASAPI is tried while the other collection exists, and again when it never has. The
replies must be the same, which covers counts, filters, error messages and "already known" without naming any.
"""

import re
import socket
from functools import wraps
from itertools import takewhile
from operator import eq

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from django.utils import timezone
from rest_framework.exceptions import PermissionDenied

from acquisition.models import WarcFile
from collection.accounts.people import add_roles
from collection.accounts.tokens import create_token
from collection.api.sites import Sites
from collection.lifecycle import create_collection
from collection.models import ApiToken, Collection, ProducerType, Role, Site
from tests.archive_site.tries import operations, tries_of
from tests.support import planting
from tests.support.cast import make_collection
from tests.support.planting import LATER, MARKER, OTHER, THEIRS
from tests.support.routes import ADMINISTRATORS
from tests.test_permissions import ROUTES

pytestmark = pytest.mark.sqlite_only

# A refusal or a takedown closes an address in every collection, whose entry pages, records and timelines follow.
CLOSING = {"api:permission-detail", "api:takedown-list", "api:incoming-decide"}
FOLLOWING = {"access_entrypage", "catalog_record", "collections_event"}


@pytest.fixture(scope="module")
def touched(django_db_setup):
    with planting.watching_theirs() as tables:
        yield tables


@pytest.fixture
def collection(touched, db):
    planting.number_from(1)  # earlier tests that committed have moved the numbers on
    return make_collection()


@pytest.fixture
def audit(touched, collection, web, settings, monkeypatch):
    """Gives the faults of the routes named, for a token whose owner has the same roles in both collections."""
    settings.API_PER_MINUTE, look_up = 0, socket.getaddrinfo

    def only_loopback(host, *args, **kwargs):
        if not host.startswith("127."):
            raise socket.gaierror(socket.EAI_NONAME, "The tests stay on this machine")
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)

    def faults_of(names, roles=Role.Name.values, is_administrator=False):
        lines, servers = [route for route in ROUTES if route.name in names], []
        ours = planting.furnish(collection, lines, servers, web)
        owner = User.objects.create(username="holder", is_superuser=is_administrator)
        add_roles(owner, collection, roles)
        headers = {
            "host": "localhost:8000",
            "authorization": f"Token {create_token(owner, 'x', collections=[collection])}",
        }
        ApiToken.objects.update(last_used_at=timezone.now())
        client, replies, faults = Client(raise_request_exception=False, headers=headers), {}, []

        with transaction.atomic():
            theirs = another_collection(lines, servers, web)
            faults += [
                f"{name}: its line in routes*.py makes nothing of theirs: {why}" for name, why in theirs.lacking.items()
            ]
            touched.clear()
            for each in tries_of(names, ours, theirs, servers[0].url()):
                replies[each] = each.send(client)
                if tables := set(touched) - (FOLLOWING if each.name in CLOSING else set()):
                    faults.append(f"{each} writes to {tables}")
                touched.clear()
            transaction.set_rollback(True)

        planting.number_from(LATER)
        for each, reply in replies.items():
            if MARKER.lower() in reply.lower() and MARKER not in each.address + each.body:
                faults.append(f"{each} shows {around(reply, reply.lower().index(MARKER.lower()))}")
            elif reply.startswith("5"):
                faults.append(f"{each} fails: {reply}")
            elif reply != (alone := each.send(client)):
                place = len(list(takewhile(bool, map(eq, reply, alone))))
                faults.append(f"{each} gives {around(reply, place)}, and alone {around(alone, place)}")
        assert {(each.name, each.method) for each in replies} == {key for key in operations() if key[0] in names}
        return faults

    return faults_of


def another_collection(lines, servers, web):
    """With the same people and the same addresses, and not launched, so that all of it is private."""
    planting.number_from(THEIRS)
    other = create_collection(OTHER, "Another Election", template="election")
    for user in User.objects.exclude(username="outsider"):
        add_roles(user, other, user.roles.values_list("name", flat=True))
    theirs = planting.furnish(other, [line for line in lines if line.allowed != ADMINISTRATORS], servers, web)
    Collection.objects.filter(pk=other.pk).update(launched_at=None)
    ProducerType.objects.filter(collection=other).update(launched_at=None)
    planting.mark_theirs()
    planting.number_from(LATER)
    return theirs


def around(text, place):
    return repr(text[max(place - 80, 0) : place + 80])


@pytest.mark.parametrize(
    "owner",
    [
        pytest.param({"is_administrator": True}, id="an administrator with every role"),
        pytest.param({}, id="every role", marks=pytest.mark.long),
        pytest.param({"roles": ["partner"]}, id="a partner", marks=pytest.mark.long),
    ],
)
def test_a_token_for_one_collection_learns_nothing_of_another(audit, owner):
    faults = audit({name for name, _ in operations()}, **owner)
    assert not faults, "\n".join(faults)


def test_the_audit_finds_each_kind_of_leak(audit, monkeypatch):
    def after(action, leak):
        sound = getattr(Sites, action)
        monkeypatch.setattr(Sites, action, wraps(sound)(lambda *args, **kwargs: leak(sound(*args, **kwargs))))

    def counts_all(reply):
        reply.data["count"] = Site.objects.count()
        return reply

    def changes_all(reply):
        Site.objects.update(notes="")
        return reply

    @wraps(timeline := Sites.timeline)
    def tells_why(view, request, pk):
        if Site.objects.filter(pk=pk).exclude(collection__slug="vote"):
            raise PermissionDenied
        return timeline(view, request, pk)

    after("list", counts_all)
    after("deactivate", changes_all)
    monkeypatch.setattr(Sites, "timeline", tells_why)
    monkeypatch.setattr("dashboard.views.nominating.collections_for", lambda *_: Collection.objects.all())
    monkeypatch.setattr("preservation.wasapi.views.offered_files", lambda _: WarcFile.objects.all())
    names = ("site-list", "site-deactivate", "site-timeline", "nomination-known", "site-seeds")
    found = "\n".join(audit({*(f"api:{name}" for name in names), "preservation:wasapi_file"}))

    assert 'GET /api/v1/sites/ gives \'200 {"count":' in found
    assert re.search(r"/sites/1/deactivate/ .* writes to .*collections_site", found)
    assert f"/sites/{THEIRS}/timeline/ gives '403" in found
    assert re.search(rf"/nominations/known/.* gives .*duplicates.*{THEIRS}", found)
    assert re.search(rf"/wasapi/v1/webdata/{THEIRS}/\S+ gives .200", found)  # its bytes decide on the quotation mark
    assert "/seeds/" not in found  # which was left sound
