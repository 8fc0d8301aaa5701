"""A podcast's feed replays as a list, and an episode plays and seeks, after the site and its hosts have gone."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, replayed
from tests.support.needs import program
from tests.testweb import casebook
from tests.testweb.podcasts import episode, rss
from tests.testweb.wire import Reply

LISTEN = """async (audio, seconds) => {
    await audio.play();
    audio.currentTime = seconds;
    while (audio.seeking || audio.currentTime < seconds + 0.2) await new Promise((go) => (audio.ontimeupdate = go));
    audio.pause();
    return [Math.round(audio.duration), audio.currentTime < seconds + 20, audio.webkitAudioDecodedByteCount > 0];
}"""
TONE = "-v error -f lavfi -i sine=r=22050:d=60 -b:a 64k -f mp3 -"
NOTES = '<p onclick="x()">With <a href="javascript:x()">the</a> <b>pilot</b><script>document.title = "ran"</script></p>'


@pytest.mark.sqlite_only
def test_an_episode_plays_with_its_origin_stopped(archive, page, web):
    command = [program("ffmpeg"), *TONE.split()]
    sound = Reply(subprocess.run(command, check=True, capture_output=True).stdout, "audio/mpeg")
    store = web({"/1.mp3": sound, "/count": casebook.redirect("/1.mp3")})
    site = web({"/tides": casebook.page("<h1>Notes on tides</h1>")})
    items = [episode("Tides", store.url("/count"), NOTES, site.url("/tides")), episode("Fog", store.url("/2.mp3"))]
    items += [episode(f"Short {n}") for n in range(3, 60)] + [episode("The first", store.url("/1.mp3"))]
    feed = rss(*items, site=site.url())
    host = web({"/show": feed})
    site.pages["/"] = casebook.page(f'<h1>Harbour</h1><a href="{host.url("/show")}">RSS</a>')
    archive.collect("talk", [site.url()])
    for server in (site, host, store):
        server.stop()
    archive.serve()

    page.goto(f"{archive.replay_url}/web/{site.url()}")
    shown = replayed(page)
    fetch = "(_, url) => fetch(url, {headers: {Accept: 'text/html'}}).then((reply) => reply.text())"
    assert shown.locator("h1").evaluate(fetch, host.url("/show")).encode() == feed.body
    shown.get_by_text("RSS").click()
    expect(shown.locator("h1")).to_have_text("Harbour Talk")
    expect(page.locator("#address")).to_have_text(host.url("/show"))
    assert shown.locator("#item-1 > div").inner_html() == "<p>With the <b>pilot</b></p>"
    expect(shown.locator("#item-2")).to_contain_text("This episode was not captured")
    for seconds in (35, 5):
        assert shown.locator("audio").evaluate(LISTEN, seconds) == [60, True, True]
    assert_accessible(page)
    raw = shown.get_by_text("The feed itself").get_attribute("href")
    assert page.evaluate("(url) => fetch(url).then((reply) => reply.text())", raw).encode() == feed.body
    shown.get_by_role("link", name="Tides").click()
    expect(shown.locator("h1")).to_have_text("Notes on tides")

    page.goto(f"{archive.replay_url}/web/{host.url('/show')}#item-60")
    expect(shown.get_by_text("The first")).to_be_in_viewport()
    shown.get_by_text("The first").click()
    assert shown.locator("audio").evaluate(LISTEN, 30) == [60, True, True]
    shown.get_by_role("link", name="2", exact=True).click()
    expect(shown.get_by_text("Short 26")).to_be_in_viewport()
