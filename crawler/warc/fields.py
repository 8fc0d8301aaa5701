"""The WARC header fields that are our own."""

SIGNED_IN = "WARC-Signed-In"  # by which an import knows to keep a record from readers
PAYLOAD_TYPE = "Gleanery-Payload-Type"  # of a revisit that has no HTTP headers
