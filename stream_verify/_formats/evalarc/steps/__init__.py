"""Runs the pipeline over one EvalArc handoff."""
