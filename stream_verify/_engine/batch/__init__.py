"""Many handoffs in one call: find them, spread them over workers, and keep the results."""
