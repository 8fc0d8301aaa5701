"""Files that are indexed where they lie, on a mounted disk or in S3. Gleanery only ever reads them."""
