"""An embedded film in the archive: its player is under the access rules, and quality assurance knows of it."""

from datetime import date

import pytest
from django.conf import settings
from django.core.management import call_command

from access.policy import permissions, surt_ranges
from access.policy.decision import PUBLIC, visible_resources
from access.policy.takedowns import lift, take_down
from acquisition.models import Capture, Resource, WarcFile
from catalog.records.publication import publish_collection
from collection.forms.profiles import ProfileForm
from collection.lifecycle import create_collection
from collection.models import Site
from collection.profiles import Profile
from collection.profiles.descriptions import describe
from crawler.embeds import extraction
from preservation.erasure import orders
from preservation.stores.rounds import look_after_stores
from qa.checks.runner import check_waiting
from qa.models import Check
from tests.preservation.packaging import exported
from tests.preservation.steps import files_holding
from tests.support import make, warcs
from tests.testweb.casebook import page
from tests.testweb.players import EXTRAS, embedding, playlist
from tests.testweb.wire import Reply

PARTS = {f"/{n}.ts": Reply(b"G part %d of the film" % n, "video/mp2t") for n in range(3)}


@pytest.fixture
def platform(web, monkeypatch):
    """Its player needs a script that is missing. The tests of the crawler run the real yt-dlp."""
    server = web(
        EXTRAS | PARTS | {"/embed/1?rel=0": page("<script src=/player.js></script>"), "/list": playlist(*PARTS)}
    )
    details = {"title": "</script><i>Budget", "thumbnail": server.url("/poster.gif")}
    details["formats"] = [{"url": server.url("/list"), "protocol": "m3u8"}]
    details["subtitles"] = {"en": [{"ext": "vtt", "data": '"></script><i>Good evening'}]}
    monkeypatch.setattr(extraction, "extract", lambda *_: details)
    server.embed = server.url("/embed/1?rel=0")
    return server


@pytest.fixture
def site(web, platform):
    return web({"/": embedding(platform.embed)})


@pytest.fixture
def shown(replay):
    def get(url):
        return make.body(replay.get(f"/web/2099rec_/{url}", headers={"accept": "text/html"})).decode()

    return get


@pytest.mark.both_databases
def test_the_player_keeps_text_as_text_and_is_closed_with_its_capture_or_its_embed(
    collection, site, platform, shown, replay
):
    capture = make.public_capture(collection, site.url())
    embed = platform.embed
    assert "&lt;i&gt;Budget" in shown(embed) and "<i>" not in shown(embed)
    assert "Budget" in shown(platform.url("/embed/1?autoplay=1&origin=elsewhere"))
    assert "Budget" not in shown(platform.url("/embed/1?film=2"))
    assert b"player.js" in make.body(replay.get(f"/web/2099id_/{embed}", headers={"accept": "text/html"}))
    check_waiting()
    assert "platform-embed" not in capture.findings.values_list("code", flat=True)
    assert Check.objects.get().completeness == 1

    for closed, is_whole_film in ((embed, True), (platform.url("/0.ts"), False)):
        takedown = take_down(collection, None, url=closed, reason="Asked")
        assert "Budget" not in shown(embed) and ("part 2" not in shown(platform.url("/2.ts"))) == is_whole_film
        assert "User-agent" not in shown(embed) and "Watch" in shown(site.url())
        lift(takedown, None)
        assert "Budget" in shown(embed)
    for field in ("withheld", "staff_only"):
        Capture.objects.update(**{field: True})
        assert "Budget" not in shown(embed)
        Capture.objects.update(**{field: False})
    permissions.set_embargo([capture.site_id], None, until=date(2098, 1, 1))
    assert "Budget" not in shown(embed)


def test_a_second_capture_plays_after_a_rebuild_and_in_another_archive(collection, site, platform, shown, tmp_path):
    first = make.public_capture(collection, site.url())
    second = make.capture(first.site)
    assert second.resources.get(url=platform.url("/1.ts")).original
    indexed = set(Resource.objects.values_list("url", "key", "at", "mime", "digest", "size", "offset", "length"))
    call_command("rebuild_index", collection=collection.slug)
    assert indexed == set(
        Resource.objects.values_list("url", "key", "at", "mime", "digest", "size", "offset", "length")
    )
    wacz = exported("wacz", tmp_path / "second.wacz", capture=second.pk)
    for file in WarcFile.objects.all():
        (settings.CAPTURES_DIR / file.name).unlink()
    Capture.objects.update(withheld=True)
    elsewhere = create_collection("elsewhere")
    make.approved_site(elsewhere, first.site.url)  # of its own, as in another archive
    assert warcs.imported(elsewhere, wacz.read_bytes(), "second.wacz").problems == []
    publish_collection(elsewhere, None)
    assert elsewhere.sites.count() == 1
    assert "Budget" in shown(platform.embed) and "part 1" in shown(platform.url("/1.ts"))


def test_erasing_the_embed_erases_its_film(collection, site, platform, shown):
    make.capture(make.public_capture(collection, site.url()).site)
    orders.order_erasure(orders.draft([platform.embed], "Case 7"), None)
    look_after_stores()
    assert "Budget" not in shown(platform.embed) and "Watch" in shown(site.url())
    assert not files_holding(b"of the film", settings.CAPTURES_DIR) + files_holding(b"Budget", settings.CAPTURES_DIR)


@pytest.mark.both_databases
@pytest.mark.parametrize("is_erasure", [False, True])
@pytest.mark.parametrize("address", ["/embed/1?rel=0", "/embed/*"])
@pytest.mark.parametrize("comes_first", [False, True])
def test_a_closed_film_stays_closed_when_it_is_captured_at_new_addresses(
    collection, site, platform, shown, monkeypatch, is_erasure, address, comes_first
):
    monkeypatch.setattr(surt_ranges, "MAX_RANGES", 2)

    def close():
        if is_erasure:
            orders.order_erasure(orders.draft([platform.url(address)], "Case 7"), None)
            look_after_stores()
        else:
            take_down(collection, None, url=platform.url(address), reason="Asked")

    if comes_first:
        close()
    first = make.public_capture(collection, site.url())
    if not comes_first:
        close()
    platform.pages |= {"/list": playlist("/signed/anew.ts"), "/signed/anew.ts": Reply(b"G anew", "video/mp2t")}
    make.capture(first.site)
    left = visible_resources(PUBLIC).filter(url__startswith=platform.url()).values_list("url", flat=True)
    assert set(left) <= {platform.url("/robots.txt"), platform.url("/player.js")}
    assert "Budget" not in shown(platform.embed) and "Watch" in shown(site.url())
    if not is_erasure:
        assert lift(collection.takedowns.get(), None) and "anew" in shown(platform.url("/signed/anew.ts"))


def test_a_films_own_page_is_below_its_player(collection, web, platform, shown):
    url = web({"/talk": page("<meta property=og:type content=video.other><p>A talk")}).url("/talk")
    make.public_capture(collection, url)
    assert f'src="{url}?gleanery-film=none"' in shown(url) and "A talk" in shown(f"{url}?gleanery-film=none")


@pytest.mark.parametrize(
    ("profile", "advice"),
    [(Profile(max_films=0), "Raise it"), (Profile(max_film_bytes=30), "Raise it"), (None, "EXTRAS=films")],
)
def test_a_film_that_is_left_out_is_a_finding_with_advice(collection, site, monkeypatch, profile, advice):
    monkeypatch.setattr(extraction, "is_installed", lambda: bool(profile))
    nominated = make.approved_site(collection, site.url())
    Site.objects.update(profile=profile)
    capture = make.capture(nominated)
    check_waiting()
    assert advice in capture.findings.get(code="platform-embed").summary


def test_the_limits_go_through_the_form_into_the_sentence(db):
    form = ProfileForm({"profile-shortcut": "site", "profile-max_films": "3", "profile-max_film_megabytes": "50"})
    assert form.is_valid() and form.profile().max_films == 3
    assert "Keep at most 3 embedded films. Keep no embedded film of more than 50" in describe(form.profile())
