"""Proves that a text is strict JSON, and passes on only the parts that are asked for."""
