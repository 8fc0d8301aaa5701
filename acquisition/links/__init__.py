"""What captured pages link to, and which site an address belongs to."""
