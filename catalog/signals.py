"""News within the catalogue. Each is sent inside the transaction that made the change."""

from django.dispatch import Signal

# With `record_ids`, perhaps thousands: they were refreshed, edited, published, withdrawn or merged. Not for new drafts.
records_changed = Signal()
