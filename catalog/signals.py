from django.dispatch import Signal

# Records were published or withdrawn. It is sent inside the transaction.
publication_changed = Signal()
