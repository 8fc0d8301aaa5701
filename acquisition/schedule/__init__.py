"""What is captured when: crawl requests, crawls, event windows, and the alerts about them."""
