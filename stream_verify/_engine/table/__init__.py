"""`table`: many runs as models by tasks, with ranks, and a check of the numbers that were published."""
