"""Archive now: from pasted addresses to captures and an unlisted link."""
