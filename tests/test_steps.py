"""Every step that cannot be undone asks first. A new page or button fails here until tests/steps.py classes it."""

import inspect
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse

from core.web.confirmation import ask_first
from tests import steps
from tests.support.forms import confirm, question_of
from tests.support.needs import ROOT
from tests.support.routes import World
from tests.test_permissions import ROUTES


def views_in(patterns, namespace=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from views_in(
                pattern.url_patterns, namespace + (pattern.namespace or "") + ":" * bool(pattern.namespace)
            )
        elif namespace != "api:":
            yield f"{namespace}{pattern.name}", pattern.callback


def names_in(code):
    return set(code.co_names).union(*(names_in(inner) for inner in code.co_consts if inspect.iscode(inner)))


def reach_of(function, found=None):
    """The function, and those that it names and that take a request, and so on."""
    found = set() if found is None else found
    function = inspect.unwrap(function)
    if function not in found:
        found.add(function)
        names = names_in(function.__code__)
        named = [function.__globals__.get(name) for name in names]
        named += [vars(module).get(name) for module in named if inspect.ismodule(module) for name in names]
        for other in filter(inspect.isfunction, named):
            if not other.__module__.startswith("django") and "request" in inspect.signature(other).parameters:
                reach_of(other, found)
    return found


def takes_a_post(view):
    if hasattr(view, "view_class"):
        return hasattr(view.view_class, "post")
    return any("POST" in inspect.getsource(function) for function in reach_of(view))


def lines_of(*classes):
    return [line.split() for text in classes for line in text.strip().splitlines()]


def routes_of(*classes):
    return {route for route, *_actions in lines_of(*classes)}


EVERY_CLASS = (steps.ASKS_FIRST, steps.IS_THE_QUESTION, steps.CAN_BE_UNDONE)


def test_every_page_that_takes_a_post_is_classed():
    posted = {name for name, view in views_in(get_resolver().url_patterns) if takes_a_post(view)}
    assert posted == routes_of(*EVERY_CLASS)


def test_every_buttons_action_is_classed():
    pages = "".join(path.read_text() for path in (ROOT / "templates").rglob("*.html"))
    classed = {action for _route, *actions in lines_of(*EVERY_CLASS) for action in actions}
    assert set(re.findall(r'name="action" value="([\w-]+)', pages)) - classed == set()


def test_just_the_pages_that_are_said_to_ask_can_do_so():
    views = [(name, view) for name, view in views_in(get_resolver().url_patterns) if not hasattr(view, "view_class")]
    assert {name for name, view in views if ask_first in reach_of(view)} == routes_of(steps.ASKS_FIRST)


def writes_in(queries):
    return [query["sql"] for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("collection:remove_group_role", {}),
        ("collection:forget_name", {}),
        ("collection:contact", {"action": "remove"}),
        ("acquisition:edit_bucket", {"action": "delete"}),
        ("acquisition:order_capture", {"action": "stop"}),
        ("acquisition:stop_pull", {}),
        ("notification:round", {"action": "discard"}),
        ("notification:notice", {"action": "close-link"}),
        ("appraisal:source", {"remove": ""}),
        ("appraisal:exploration", {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_nothing_is_written_until_the_answer(collection, cast, web, name, data):
    route = next(route for route in ROUTES if route.name == name)
    address = reverse(name, args=route.args(World(collection, cast, web)))
    client = cast.client("administrator")
    client.get("/staff/account/")  # the first request notes the session
    with CaptureQueriesContext(connection) as asking:
        page = client.post(address, data)
    assert "?" in question_of(page)
    assert not writes_in(asking)
    with CaptureQueriesContext(connection) as answering:
        assert confirm(page).status_code == 302
    assert writes_in(answering)
