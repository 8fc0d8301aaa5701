"""Streamed films and their players."""

from tests.realweb.content import film, page, png, sources, write
from tests.realweb.site import Site

FFMPEG = ("ffmpeg",)


def stream(body, parts, *output):
    """Return the maker of a page with a film. `output` holds ffmpeg's options."""

    def make(folder, url):
        film(folder / "media", *output)
        write(folder, {"index.html": page(body, *parts)})

    return make


HLS = Site(
    "hls",
    stream(
        "<video-js id=v controls muted preload=none width=320></video-js>"
        "<script>fetch('/api/film').then(r => r.json()).then(d => videojs('v').src(d))</script>",
        ["video.js/dist/video-js.min.css", "video.js/dist/video.min.js"],
        *("-hls_time", "4", "-hls_playlist_type", "vod", "speech.m3u8"),
    ),
    answers={"/api/film": lambda query, body: {"src": "/media/speech.m3u8", "type": "application/x-mpegURL"}},
    debian_packages=FFMPEG,
    visits={"film to its end": [("click", ".vjs-big-play-button"), ("play", "video")]},
)

DASH = Site(
    "dash",
    stream(
        "<video id=v controls muted></video>"
        "<script>dashjs.MediaPlayer().create().initialize(v, '/media/speech.mpd', false)</script>",
        ["dashjs/dist/dash.all.min.js"],
        *("-seg_duration", "4", "-use_timeline", "0", "speech.mpd"),
    ),
    debian_packages=FFMPEG,
    visits={"film to its end": [("play", "video")]},
)

THREE_RENDITIONS_AND_SOUND = (
    *("-map", "0:v", "-map", "0:v", "-map", "0:v", "-map", "1:a", "-preset", "ultrafast"),
    *("-s:v:0", "160x90", "-b:v:0", "30k", "-s:v:1", "320x180", "-b:v:1", "80k", "-s:v:2", "480x270", "-b:v:2", "160k"),
)
HAS_SOUND = ("true", "document.querySelector('video').webkitAudioDecodedByteCount > 0")
HAS_LAST_SUBTITLE = (
    "true",
    "[...document.querySelector('video').textTracks].flatMap(track => [...track.cues || []])"
    ".some(cue => cue.text == 'The sitting is closed.')",
)


def make_plyr(folder, url):
    renditions = ("-var_stream_map", "v:0,name:90p v:1,name:180p v:2,name:270p a:0,name:sound")
    segments = ("-hls_time", "4", "-hls_playlist_type", "vod", "-hls_segment_type", "fmp4")
    film(folder / "vod/4711", *THREE_RENDITIONS_AND_SOUND, *renditions, *segments, "%v/index.m3u8")
    write(folder, sources("plyr"))


# hls.js loads nothing but the list of renditions until the reader presses Play.
PLYR = Site(
    "plyr",
    make_plyr,
    debian_packages=FFMPEG,
    visits={
        "film with sound and subtitles": [
            ("click", ".plyr__control--overlaid"),
            ("play", "video"),
            HAS_SOUND,
            HAS_LAST_SUBTITLE,
        ],
    },
)

DASH_SUBTITLES = """<AdaptationSet id="2" contentType="text" mimeType="text/vtt" lang="en">
<Representation id="en" bandwidth="100"><BaseURL>en.vtt</BaseURL></Representation></AdaptationSet>"""


def make_shaka(folder, url):
    media = folder / "streams/hearing"
    sets = ("-adaptation_sets", "id=0,streams=v id=1,streams=a")
    names = ("-use_timeline", "1", "-media_seg_name", "$RepresentationID$-$Number%04d$.m4s")
    film(media, *THREE_RENDITIONS_AND_SOUND, *sets, *names, "-seg_duration", "4", "manifest.mpd")
    manifest = (media / "manifest.mpd").read_text().replace("</Period>", f"{DASH_SUBTITLES}</Period>")
    write(media, {"manifest.mpd": manifest})
    write(folder, sources("shaka") | {"poster.png": png(1, 480, 270)})


# There is no player until the reader presses the poster.
SHAKA = Site(
    "shaka",
    make_shaka,
    answers={"/api/playback": lambda query, body: {"manifest": f"/streams/{query['film']}/manifest.mpd"}},
    debian_packages=FFMPEG,
    visits={"film with sound and subtitles": [("click", "#poster"), ("play", "video"), HAS_SOUND, HAS_LAST_SUBTITLE]},
)
