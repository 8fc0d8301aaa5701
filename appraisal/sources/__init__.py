"""Feeds and exports of posts, and the links that they share."""
