"""The rules for a suite: its configuration, plan, gates, summary and JUnit report."""
