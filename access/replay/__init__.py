"""The replay host. Django serves raw records and the frame around them; wabac.js rewrites them in the browser."""
