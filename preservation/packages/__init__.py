"""A collection, site or capture as a WACZ file, a bag or a folder of METS."""
