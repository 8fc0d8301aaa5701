"""Staff pages that span apps."""
