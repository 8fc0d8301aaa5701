"""Pictures of captures: replay in a browser of our own, and the thumbnails that come of it."""
