"""Finds and verifies many handoffs."""
