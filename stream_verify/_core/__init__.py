"""The words that every layer shares: limits, kinds, findings and results."""
