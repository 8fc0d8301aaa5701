"""Visual QA: replaying a capture in a browser, and comparing that with what the browser showed at capture."""
