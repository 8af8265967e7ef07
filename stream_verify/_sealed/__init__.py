"""Checks sealed-evaluation records."""
