"""Telling a player by its address, and where the description of its film is kept."""

import re

MIME = "application/vnd.youtube-dl_formats+json"  # as brozzler and pywb name yt-dlp's JSON
DESCRIPTION = "gleanery-film=json"

PLAYER = re.compile(r"[/.](player|videos?|episodes?)[/.]")
EMBED = re.compile(r"[/.](embed|plugins)s?[/.?]")
BUTTON = re.compile(r"[/._](like|share|sharer|follow|subscribe|login|oauth|button)\w*(\.\w+)?(\?|$)")
PLAYING = re.compile(r"autoplay|encrypted-media|picture-in-picture")  # in a frame's `allow`

# These say how to play a film, and not which. Scripts make some of them up at each visit.
_OPTION = re.compile(
    r"(auto_?play|autopause|muted?|loop|controls|rel|start|end|t|si|feature|wmode|showinfo|modestbranding|playsinline"
    r"|enablejsapi|(f?origin)|g?porigin|widgetid|widget_referrer|aoriginsup|vf|player_id|app_id|api|dnt|badge|byline"
    r"|portrait|color|width|height)=",
    re.IGNORECASE,
)


def with_parameter(url: str, parameter: str) -> str:
    return f"{url}{'&' if '?' in url else '?'}{parameter}"


def description_url(embed: str) -> str:
    """Return the address of the record that describes an embed's film. No server is ever asked for it."""
    path, _mark, query = embed.partition("?")
    kept = [part for part in query.split("&") if part and not _OPTION.match(part)]
    return f"{path}?{'&'.join([*kept, DESCRIPTION])}"
