"""Detects, verifies and judges: one handoff, and many."""
