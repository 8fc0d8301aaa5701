"""News for the work that follows the checks."""

from django.dispatch import Signal

# With `capture_ids`, inside the transaction that stored their findings: the first time, and after each patch.
captures_checked = Signal()
