"""A feed's list shows no file that is closed."""

import pytest

from access.policy.takedowns import take_down
from acquisition.models import Capture
from preservation.erasure import orders
from preservation.stores.rounds import look_after_stores
from tests.support import make
from tests.testweb.casebook import redirect
from tests.testweb.podcasts import episode, rss
from tests.testweb.wire import Reply

NOTICE = "This episode was not captured, or is not open to the public."


@pytest.mark.parametrize("closed", ["/count/1", "/1.mp3"])
@pytest.mark.parametrize("is_erasure", [False, True])
def test_a_closed_episode_looks_like_one_that_was_never_captured(collection, web, replay, closed, is_erasure):
    pages = {"/feed": rss(episode("One", "/count/1"), episode("Two", "/2.mp3")), "/count/1": redirect("/1.mp3")}
    server = web(pages | {f"/{n}.mp3": Reply(b"ID3 %d" % n, "audio/mpeg") for n in (1, 2)})
    make.public_capture(collection, server.url("/feed"))

    def listed():
        return replay.get(f"/web/static/feed/2099/1/{server.url('/feed')}").text

    assert listed().count("<audio") == 2
    if is_erasure:
        orders.order_erasure(orders.draft([server.url(closed)], "Case 7"), None)
        look_after_stores()
    else:
        take_down(collection, None, url=server.url(closed), reason="Asked")
    assert listed().count(NOTICE) == listed().count("<audio") == 1 and "1.mp3" not in listed()
    Capture.objects.update(staff_only=True)
    assert "Harbour Talk" not in listed()
