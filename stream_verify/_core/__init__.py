"""The words that every layer shares: limits, findings, runs and results."""
