from io import BytesIO

import pytest
from django.template import Context, Template
from django.test import RequestFactory
from django.utils import timezone
from PIL import Image

from access.models import Miss, Thumbnail
from access.policy import takedowns
from access.policy.decision import PUBLIC
from access.policy.withholding import set_withheld
from access.thumbnails import browser_jobs, images
from acquisition.models import Capture, Resource
from acquisition.signals import content_erased
from collection.profiles import Profile
from tests.access.pictured import pictured, replaying_browser  # noqa: F401
from tests.support import make
from tests.support.stored import stored_capture
from tests.testweb.casebook import css, page
from tests.testweb.wire import Reply

RED_SQUARE = (
    b'<svg xmlns="http://www.w3.org/2000/svg" width="640" height="800"><path d="M0 0h640v800H0z" fill="red"/></svg>'
)
LIST = Template(
    "{% load thumbnails %}{% thumbnails_for sites=sites captures=captures as pictures %}"
    "{% for row in sites|default:captures %}{% thumbnail pictures row %}{% endfor %}"
)


def listed(**rows):
    return LIST.render(Context({"request": RequestFactory().get("/"), "sites": None, "captures": None} | rows))


@pytest.mark.usefixtures("replaying_browser")
def test_a_plain_capture_gets_its_thumbnail_from_replay_and_loses_it_with_what_it_shows(collection, cast, web):
    elsewhere = web()
    server = web(
        {
            "/": page(
                '<link rel=stylesheet href=s.css><img src=red.svg><a href="other">Other</a>'
                f"<script>fetch('{elsewhere.url()}' + 'ne' + 'ws'); new WebSocket('ws://127.0.0.1:{elsewhere.port}')</script>"
            ),
            "/s.css": css("body { margin: 0; background: blue }"),
            "/red.svg": Reply(RED_SQUARE, "image/svg+xml"),
            "/other": page("Another page"),
        }
    )
    collection.default_profile = Profile(engine="plain")
    collection.save()
    capture = make.public_capture(collection, server.url())
    visitor, address, asked = (
        cast.client("anonymous"),
        f"/thumbnails/{capture.pk}.webp",
        len(server.log + elsewhere.log),
    )
    assert visitor.get(address).status_code == 404
    assert browser_jobs.do_next()
    assert len(server.log + elsewhere.log) == asked
    assert not Miss.objects.exists()
    reply = visitor.get(address)
    image = Image.open(BytesIO(reply.content))
    assert image.size == (480, 300)
    assert image.getpixel((100, 3)) == pytest.approx((255, 0, 0), abs=12)  # no banner above it
    assert image.getpixel((400, 100)) == pytest.approx((0, 0, 255), abs=12)
    assert visitor.get(address, headers={"If-None-Match": reply["ETag"]}).status_code == 304

    takedowns.take_down(collection, None, url=server.url("/other"), reason="Not on the front page")
    assert address in listed(sites=[capture.site])
    takedowns.take_down(collection, None, url=server.url("/red.svg"), reason="Copyright")
    assert (visitor.get(address).status_code, listed(sites=[capture.site])) == (404, "")
    assert cast.client("reviewer").get(f"/staff{address}").status_code == 200

    content_erased.send(Resource, resources=[capture.resources.get(mime="image/svg+xml")], capture_ids={capture.pk})
    assert Thumbnail.objects.get().image is None
    assert Thumbnail.objects.get().due_at


@pytest.mark.both_databases
def test_a_list_takes_one_query_and_shows_each_sites_last_open_picture(scene, django_assert_num_queries):
    first = pictured(scene.capture)
    second, third = (pictured(stored_capture(scene.site, {first.entry_url: "Later"})) for _ in range(2))
    unpictured = stored_capture(scene.site, {first.entry_url: "Latest"})
    set_withheld(third, True, "Defaced", None)
    with django_assert_num_queries(1):
        assert f"/{second.pk}.webp" in listed(sites=[scene.site.pk, 987])
    with django_assert_num_queries(1):
        shown = listed(captures=[first, second, third, unpictured])
    assert [f"/{each.pk}.webp" in shown for each in (first, second, third, unpictured)] == [True, True, False, False]


def test_chores_give_way_to_indexing_and_a_failing_one_is_given_up(scene, monkeypatch):
    tried = []
    assert browser_jobs._kinds[0][0] is Thumbnail  # or they wait for every visual check
    monkeypatch.setattr(browser_jobs, "_kinds", [(Thumbnail, lambda chore: tried.append(chore.pk) or 1 / 0)])
    indexing = stored_capture(scene.site, {"http://a.example/": "A"}, state=Capture.State.INDEXING)
    assert not browser_jobs.do_next()
    Capture.objects.filter(pk=indexing.pk).update(state=Capture.State.FAILED)
    for _lease in range(browser_jobs.RETRY.max_tries + 1):
        assert browser_jobs.do_next()
        assert not browser_jobs.do_next()
        Thumbnail.objects.exclude(due_at=None).update(due_at=timezone.now())
    assert tried == [scene.capture.pk] * browser_jobs.RETRY.max_tries
    assert not browser_jobs.do_next()


def test_a_picture_that_was_begun_before_an_erasure_is_not_kept(scene):
    claimed = Thumbnail.objects.get()
    content_erased.send(Resource, resources=[], capture_ids={scene.capture.pk})
    assert not browser_jobs.finish(claimed, image=b"what was erased")
    assert images.of_captures(PUBLIC, [scene.capture.pk]) == {}
