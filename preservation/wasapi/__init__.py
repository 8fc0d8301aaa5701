"""WASAPI, by which another repository fetches WARC files."""
