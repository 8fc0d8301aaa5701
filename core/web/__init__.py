"""Staff lists, forms, questions, CSV files and downloads."""
