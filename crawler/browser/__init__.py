"""Rendering pages in Chromium. The plain crawler imports only `chromium` and `js_detection`, which load quickly."""
