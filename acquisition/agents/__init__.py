"""Outside collection agents: handing buckets to them, asking them for sites, and taking in what they deliver."""
