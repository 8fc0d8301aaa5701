"""The Content-Security-Policy of each kind of reply on the replay host."""

# Opened by itself, archived content can neither run nor load anything.
RAW = "sandbox; default-src 'none'"

# Archived scripts may run, but nothing may leave this host.
CONTAINED = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; object-src 'none'"
