from django.dispatch import Signal

# With `findings`, inside the transaction: each is new to its capture or graver than it was, and is not accepted.
findings_raised = Signal()
