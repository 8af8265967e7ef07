"""Keep counters and compact keys in place of cases."""
