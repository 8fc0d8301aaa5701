"""The crawl worker: claiming captures, and running each in a thread."""
