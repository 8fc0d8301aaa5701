"""Other tools' WARC, ARC and WACZ files become captures. Start at `importing`."""
