"""Connections, cookies, timeouts, robots.txt and polite retries."""
