"""Writing the audit log. dashboard/audit/ says which rows are watched, and shows the log."""
