"""Learning, during a capture, which kinds of URL keep bringing nothing new. Start at `crawler.traps.learner`."""
