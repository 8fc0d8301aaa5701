"""One film of 24 seconds in four sizes, as HLS and as DASH. Its manifests have no telling name or type."""

from __future__ import annotations

from tests.testweb.wire import Reply

HEIGHTS = [180, 1080, 720, 360]
BANDWIDTHS = {180: 100_000, 360: 300_000, 720: 1_500_000, 1080: 4_000_000}
PART = Reply(b"\0part", "video/mp4")
TRACKS = [*map(str, HEIGHTS), "en", "cy", "text"]

MASTER = """#EXTM3U
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="sound",NAME="English, stereo",URI="en/list"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="sound",NAME="Welsh",URI="cy/list"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="cinema",NAME="English",URI="surround/list"
#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="words",NAME="English",URI="text/list"
#EXT-X-I-FRAME-STREAM-INF:BANDWIDTH=9000,URI="previews/list"
#EXT-X-STREAM-INF:BANDWIDTH=900000,RESOLUTION=1280x720,CODECS="hvc1.1.6,ec-3",AUDIO="cinema"
rare/list
""" + "".join(
    f"#EXT-X-STREAM-INF:BANDWIDTH={BANDWIDTHS[height]},RESOLUTION={height * 16 // 9}x{height},"
    f'CODECS="avc1.64001f,mp4a.40.2",AUDIO="sound",SUBTITLES="words"\n{height}/list\n'
    for height in HEIGHTS
)


def _parts() -> dict[str, Reply]:
    return {f"/{track}/{number}.part": PART for track in TRACKS for number in range(7)}


def hls_film() -> dict[str, Reply]:
    start = '#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXT-X-KEY:METHOD=AES-128,URI="key"\n#EXT-X-MAP:URI="0.part"\n'
    segments = "".join(f"#EXTINF:2,\n#EXT-X-BYTERANGE:2@{at}\n{n}.part\n" for n in range(1, 7) for at in (0, 2))
    playlist = Reply(f"{start}{segments}#EXT-X-ENDLIST\n".encode(), "application/x-download")
    lists = {f"/{track}/list": playlist for track in TRACKS} | {f"/{track}/key": PART for track in TRACKS}
    return {"/master": Reply(MASTER.encode(), "application/json"), **lists, **_parts()}


def mpd(sets: str, length: str) -> str:
    start = f'<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="{length}">'
    return f'<?xml version="1.0"?>\n<!-- Made for a test -->\n{start}<Period>{sets}</Period></MPD>'


def dash_film() -> dict[str, Reply]:
    def track(kind: str, representations: str) -> str:
        files = 'initialization="$RepresentationID$/0.part" media="$RepresentationID$/$Number$.part"'
        template = f'<SegmentTemplate {files} duration="4"/>'
        return f'<AdaptationSet contentType="{kind}">{template}{representations}</AdaptationSet>'

    sizes = (f'id="{h}" width="{h * 16 // 9}" height="{h}" bandwidth="{BANDWIDTHS[h]}"' for h in HEIGHTS)
    sets = track("video", '<Representation id="rare" codecs="hvc1" width="1280" height="720" bandwidth="9"/>')
    sets += track("video", "".join(f"<Representation {size}/>" for size in sizes))
    for kind, name in (("audio", "en"), ("audio", "cy"), ("text", "text")):
        sets += track(kind, f'<Representation id="{name}" bandwidth="1000"/>')
    return {"/film": Reply(mpd(sets, "PT24S").encode(), "text/xml"), **_parts()}
