"""Benchmarks: whole processes, timed in turn in one run, and judged as ratios."""
