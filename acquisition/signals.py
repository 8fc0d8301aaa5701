"""News for the apps above, which queue their own work."""

from django.dispatch import Signal

# With `capture`, now finished or failed and in the index. Sent inside the transaction that ended it.
capture_finished = Signal()
