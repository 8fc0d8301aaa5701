"""The parts of one running capture, which crawler.engine puts together."""
