"""Build runs from the rows that formats hand over, and compute their statistics."""
