"""The parts of the audit log that span apps. collection/audit/ writes its entries."""
