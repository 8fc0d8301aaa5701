"""The index of archived resources."""
