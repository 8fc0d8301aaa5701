"""News within the catalogue. Each is sent inside the transaction that made the change."""

from django.dispatch import Signal

# With `record_ids`, perhaps thousands: they were drafted, refreshed, edited, published, withdrawn or merged.
records_changed = Signal()
