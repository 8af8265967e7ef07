"""Zip, tar and gzip, read in place. Nothing is ever extracted by name."""
