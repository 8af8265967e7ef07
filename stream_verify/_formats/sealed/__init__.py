"""Checks sealed-evaluation records. Only `loading` and `files` touch the disk."""
