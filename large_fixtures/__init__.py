"""Builds seeded, valid EvalArc evidence of any size, for the tests, the benchmarks and the examples.

It holds whole documents and computes every summary the plain way. It shares no code with the
verifier, so that one cannot hide a mistake in the other.
"""
