"""Counts and hashes the very bytes that are parsed, on spare threads where there are some."""
