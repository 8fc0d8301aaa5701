"""News for the apps above. Each is sent inside the transaction that made the change."""

from django.dispatch import Signal

# With `site_ids` and `actor`: a permission, policy, launch, takedown or withholding has changed what they show.
# The end of an embargo or of the days of notice sends nothing: those are read from the calendar.
# Where the sender is Takedown, `takedown` comes too, and still has its spans.
access_changed = Signal()

# With `report`, a new ProblemReport.
problem_reported = Signal()

# With `site_ids` and `answer`, which is empty if their owners' answers were taken back.
answers_recorded = Signal()
