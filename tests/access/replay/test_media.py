"""Replay offers the renditions of a film, and the sizes of a picture, that the archive holds."""

import re

import pytest

from access.policy.takedowns import take_down
from preservation.erasure import orders
from preservation.erasure.index_removal import hide
from tests.support.content_routes import STAMP, URL
from tests.support.make import body
from tests.support.stored import stored_capture
from tests.testweb.films import PART, dash_film, hls_film
from tests.testweb.wire import Reply

pytestmark = pytest.mark.both_databases


@pytest.fixture
def ask(replay):
    def get(target, modifier="rec_"):
        response = replay.get(f"/web/{STAMP}{modifier}/{URL}{target}")
        if response.status_code != 200:
            return response.status_code
        content = body(response)
        assert int(response["Content-Length"]) == len(content)
        return content.decode()

    return get


def store(scene, pages):
    stored_capture(scene.site, {URL + target.lstrip("/"): reply for target, reply in pages.items()})


def held(pages):
    """A small rendition whole, and of a larger one the first parts that a player fetched."""
    return {target: reply for target, reply in pages.items() if not re.match(r"/(1080|180|720/[3-6])", target)}


def test_a_master_playlist_offers_the_whole_variant_with_its_sound_and_subtitles(scene, ask):
    pages = hls_film()
    store(scene, held(pages))
    assert re.findall(r"(\w+)/list", ask("master")) == ["en", "cy", "text", "360"]
    assert ask("master", "id_") == pages["/master"].body.decode()
    assert ask("360/list") == pages["/360/list"].body.decode()


def test_a_manifest_offers_the_whole_representation_however_long_it_is(scene, ask):
    pages = dash_film()
    pages["/film"] = Reply(pages["/film"].body + b" " * 400_000, "text/xml")
    store(scene, held(pages))
    assert re.findall(r' id="(\w+)"', ask("film")) == ["360", "en", "cy", "text"]
    assert ask("film").count("<AdaptationSet") == 4


def test_a_broadcast_ends_where_its_capture_does(scene, ask):
    live = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n9.part\n"
    store(scene, {"live": Reply(f'{live}#EXT-X-PRELOAD-HINT:URI="10.part"\n'.encode()), "9.part": PART})
    assert ask("live") == f"{live}#EXT-X-ENDLIST\n"


def picture(name):
    return Reply(name.encode(), "image/png")


@pytest.mark.parametrize(
    "form",
    [
        "resize?url=%2F{}.png&w={}&q=75",
        "{}.png?width={}",
        "i/{}_{}x.png?v=7",
        "i/{}-{}x400.png",
        "i/w_{1},c_fill/{0}.png",
        "thumb/{1}px-{0}.png",
    ],
)
def test_a_picture_is_shown_at_the_largest_size_that_is_held(scene, ask, form):
    sizes = [("heron", 1200), ("heron", 300), ("herons", 2000), ("otter", 640)]
    store(scene, {form.format(name, width): picture(f"{name} {width}") for name, width in sizes})
    assert [ask(form.format("heron", width)) for width in (640, 300)] == ["heron 1200", "heron 300"]
    assert ask(form.format("vole", 640)) == ask(form.format("heron", 640), "id_") == 404


def test_a_map_tile_and_a_picture_that_was_taken_down_get_no_stand_in(scene, ask):
    store(scene, {name: picture(name) for name in ("tiles/12/100/200.png", "a.png?w=100", "a.png?w=200")})
    take_down(scene.site.collection, None, url=f"{URL}a.png?w=200", reason="Asked for", extent="url")
    assert [ask(name) for name in ("tiles/12/100/201.png", "a.png?w=200")] == [404, 404]
    assert ask("a.png?w=300") == "a.png?w=100"


def test_a_picture_that_was_erased_gets_no_stand_in(scene, ask):
    store(scene, {name: picture(name) for name in ("a.png?w=100", "a.png?w=200")})
    hide(orders.order_erasure(orders.draft([f"{URL}a.png?w=200"], "Case 7"), None))
    assert [ask(name) for name in ("a.png?w=200", "a.png?w=300")] == [404, "a.png?w=100"]
