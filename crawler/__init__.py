"""The crawler: a plain library that turns seeds into WARC files. Start at `crawler.engine`."""

VERSION = "0.2.0"
