"""Embedded films play in replay, with sound, seeking and subtitles, after their site and their platform have gone."""

import mimetypes
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.browser import replayed
from tests.support.needs import program
from tests.testweb.players import CUE, EXTRAS, TITLE, embedding, player
from tests.testweb.wire import Reply

SOURCES = "-f lavfi -i color=c=navy:s=64x36:r=4:d=60 -f lavfi -i sine=r=8000:d=60"
CODECS = "-c:v libx264 -preset ultrafast -g 16 -pix_fmt yuv420p -c:a aac -b:a 8k"
HLS = "-hls_time 4 -hls_playlist_type vod"
FORMS = {
    "whole.mp4": ["whole.mp4"],
    "apart.mpd": ["-an picture.mp4", "-vn sound.m4a"],
    "dash.mpd": ["-seg_duration 4 dash.mpd"],
    "locked.m3u8": [f"{HLS} -hls_enc 1 -hls_enc_key 0123456789abcdef -hls_enc_iv 0123456789abcdef locked.m3u8"],
    "ranges.m3u8": [f"{HLS} -hls_segment_type fmp4 -hls_flags single_file ranges.m3u8"],
}
APART = b"""<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT60S"><Period>
<AdaptationSet mimeType="video/mp4"><Representation id="v" codecs="avc1.42c00a" width="64" height="36" bandwidth="1000">
<BaseURL>picture.mp4</BaseURL></Representation></AdaptationSet>
<AdaptationSet mimeType="audio/mp4"><Representation id="a" codecs="mp4a.40.2" bandwidth="8000">
<BaseURL>sound.m4a</BaseURL></Representation></AdaptationSet></Period></MPD>"""
# Seeks, plays on for a moment, and says where the picture and the sound are.
WATCH = """async (video, seconds) => {
    const until = async (check) => {
        for (let tries = 0; !check(); tries++) {
            if (tries > 1200 || !document.querySelector("[role=alert]").hidden) throw new Error(`stuck: ${check}`);
            await new Promise((resolve) => setTimeout(resolve, 50));
        }
    };
    await until(() => video.readyState && video.textTracks.length);
    const sound = document.querySelector("audio[src]") ?? video;
    const [track] = video.textTracks;
    track.mode = "showing";
    video.currentTime = seconds;
    video.play();
    await until(() => video.currentTime > seconds + 0.2 && sound.webkitAudioDecodedByteCount);
    await until(() => track.activeCues?.length);
    await until(() => !sound.paused && Math.abs(sound.currentTime - video.currentTime) < 0.5);
    video.pause();
    return [Math.round(video.duration), video.videoWidth, track.activeCues[0].text];
}"""


def platform_with(forms, folder):
    folder.mkdir()
    outputs = " ".join(f"{CODECS} {output}" for form in forms for output in FORMS[form])
    subprocess.run([program("ffmpeg"), "-v", "error", *f"{SOURCES} {outputs}".split()], cwd=folder, check=True)
    (folder / "apart.mpd").write_bytes(APART)
    types = mimetypes.types_map | {".mpd": "application/dash+xml"}
    files = {f"/{path.name}": Reply(path.read_bytes(), types.get(path.suffix)) for path in folder.iterdir()}
    return EXTRAS | files | {f"/embed/{n}?autoplay=0": player(f"/{form}") for n, form in enumerate(forms)}


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "forms",
    [
        pytest.param(["apart.mpd", "dash.mpd"], id="sound apart"),
        pytest.param(["whole.mp4", "locked.m3u8", "ranges.m3u8"], id="other forms", marks=pytest.mark.long),
    ],
)
def test_embedded_films_play_with_their_origin_stopped(archive, page, web, tmp_path, forms):
    platform = web(platform_with(forms, tmp_path / "media"))
    site = web({"/": embedding(*(platform.url(path) for path in platform.pages if path.startswith("/embed/")))})
    archive.collect("films", [site.url()])
    site.stop()
    platform.stop()
    archive.serve()
    page.goto(f"{archive.replay_url}/web/{site.url()}")
    replayed(page).get_by_text("Watch").click()  # a browser plays sound only for a reader who has done something
    for number, form in enumerate(forms):
        frame = replayed(page).locator("iframe").nth(number).content_frame
        expect(frame.get_by_role("heading")).to_have_text(TITLE)
        video = frame.locator("video")
        for seconds in (50, 10):
            assert video.evaluate(WATCH, seconds) == [60, 64, CUE], form
