"""The Content-Security-Policy of each kind of reply on the replay host."""

# Opened by itself, archived content can neither run nor load anything.
RAW = "sandbox; default-src 'none'"

# Archived scripts may run, but nothing may leave this host. The worker gives this policy to every page that it makes.
CONTAINED = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; object-src 'none'"

# An archived script can reach into the frame page, so that is contained too. No other site may frame it.
OWN_PAGE = f"{CONTAINED}; frame-ancestors 'self'"
