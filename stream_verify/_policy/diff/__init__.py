"""How two deliveries differ, and whether the new one meets the conditions of `diff`."""
