"""The evidence rules: functions from facts to findings, with no I/O."""
