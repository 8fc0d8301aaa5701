"""What spans apps: Today, a site's page, coverage, exports, the progress report and the API's reference."""
