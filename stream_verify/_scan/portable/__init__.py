"""The scanner and the table in Python, for machines with no C compiler."""
