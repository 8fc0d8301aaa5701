"""The web server: an event loop talks to the clients, so that no thread of Django's waits for one."""
