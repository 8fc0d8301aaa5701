"""Starting, supervising and stopping the archive's processes."""
