"""Feeds to serve."""

from tests.testweb.wire import Reply


def episode(title, url="", text="", link="", more=""):
    enclosure = f'<enclosure url="{url}" type="audio/mpeg"/>' if url else ""
    date = "<pubDate>Tue, 05 Nov 2002 09:00:00 -0500</pubDate><itunes:duration>60</itunes:duration>"
    description = f"<description><![CDATA[{text}]]></description>"
    return f"<item><title>{title}</title><link>{link}</link>{date}{description}{enclosure}{more}</item>"


def rss(*items, site="", head="", type="application/rss+xml"):
    text = f"""<?xml version="1.0"?><?xml-stylesheet type="text/xsl" href="/feed.xsl"?>
    <rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"
      xmlns:atom="http://www.w3.org/2005/Atom" xmlns:podcast="https://podcastindex.org/namespace/1.0">
    <channel><title>Harbour Talk</title><link>{site}</link><description>News from the quay.</description>
    <language>en-gb</language>{head}{"".join(items)}</channel></rss>"""
    return Reply(text.encode(), type)
