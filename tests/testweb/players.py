"""A platform's players, in forms that yt-dlp's generic extractors know."""

import json
import re

from tests.testweb.casebook import GIF, page
from tests.testweb.wire import Reply

TITLE = 'Penny & the <b>"budget"</b>'
CUE = "Good evening"
FILM = Reply(b"\0\0\0\x18ftypmp42" + b"film" * 500, "video/mp4")
EXTRAS = {
    "/poster.gif": Reply(GIF, "image/gif"),
    "/en.srt": Reply(f"1\n00:00:00,000 --> 00:01:00,000\n{CUE}\n".encode(), "text/plain"),
}


def player(*sources, title=TITLE):
    """As on a platform, the crawler's own request gets an empty shell, from which no film can be guessed."""

    def answer(request):
        if request.headers.get("accept") == "*/*":
            return page("<div id=player>Loading</div>")
        listed = [each(request) if callable(each) else each for each in sources]
        setup = {
            "title": title,
            "image": "/poster.gif",
            "sources": [{"file": each} if isinstance(each, str) else each for each in listed],
            "tracks": [{"kind": "captions", "file": "/en.srt", "label": "en"}],
        }
        escaped = json.dumps(setup).replace("<b>", "&lt;b&gt;").replace("</b>", "&lt;/b&gt;")
        return page(f'<div id=player></div><script>jwplayer("player").setup({escaped});</script>')

    return answer


def embedding(*urls):
    return page("<title>Penny</title><p>Watch" + "".join(f'<iframe src="{url}"></iframe>' for url in urls))


def playlist(*parts, end="#EXT-X-ENDLIST"):
    listed = "".join(f"#EXTINF:4,\n{part}\n" for part in parts)
    return Reply(f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n{listed}{end}\n".encode(), "application/vnd.apple.mpegurl")


def in_ranges(content):
    def answer(request):
        first, last = map(int, re.findall(r"\d+", request.headers["range"]))
        part = content[first : last + 1]
        stated = {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(content)}"}
        return Reply(part, "video/mp4", "206 Partial Content", stated)

    return answer
