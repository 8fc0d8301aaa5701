"""Repairs across a backup and a restore."""

import pytest

from acquisition.models import RememberedRequest
from acquisition.patches.runner import PatchRuns
from preservation.erasure import orders
from preservation.stores.rounds import look_after_stores
from tests.preservation.test_closures import installation, lose_the_disk_and_restore  # noqa: F401
from tests.qa.test_repair import Desk, data, paths
from tests.support import make
from tests.support.cast import Cast, make_collection
from tests.testweb.casebook import page

pytestmark = pytest.mark.sqlite_only


@pytest.mark.parametrize("is_on", [False, True])
def test_a_repair_outlasts_a_restore_but_what_was_erased_since_does_not(installation, web, is_on):  # noqa: F811
    server = web({"/": page("Welcome"), "/a.json": data("1"), "/b.json": data("2")})
    desk = Desk(Cast(make_collection()), server).switch_on()
    desk.get("/a.json")
    desk.get("/b.json")
    if not is_on:
        desk.finish()
    look_after_stores()
    installation.back_up()
    if is_on:
        desk.finish()
    desk.runs.wind_down()
    orders.order_erasure(orders.draft([server.url("/a.json")], "Case 7"), None)
    look_after_stores()

    lose_the_disk_and_restore(installation)
    server.log.clear()
    desk.runs = PatchRuns()
    desk.app = desk.cast.client("reviewer")  # a restore signs everyone out
    if is_on:
        desk.finish()
    assert paths(desk.capture) == paths(make.capture(desk.site)) == {"/", "/b.json"}
    assert [row.url for row in RememberedRequest.objects.all()] == [server.url("/b.json")]
    assert "/a.json" not in desk.sent()
