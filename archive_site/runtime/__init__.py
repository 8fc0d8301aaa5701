"""Starting, supervising and stopping the archive's processes."""

SERVICES = ("serve", "web", "worker", "scheduler")  # all that they write is log; other commands answer a person
