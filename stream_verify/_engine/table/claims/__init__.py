"""`--claims`: read a published table, and check each of its numbers against the evidence."""
