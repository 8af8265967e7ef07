"""What the receiver asks for: conditions, policy files and receipts."""
