"""The progress report: its figures, and the page, workbook, mail and API routes that give them."""
