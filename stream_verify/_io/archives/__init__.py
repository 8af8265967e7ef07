"""Zip, tar and compressed streams, read in place. Nothing is ever extracted by name."""
