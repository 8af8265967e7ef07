"""The limits on an EvalArc handoff. A value exactly at a limit is allowed."""

from stream_verify._core.limits import KIB, MIB

# Set by the format
JSON_BYTES = 64 * MIB
TOML_BYTES = MIB
JUNIT_BYTES = 4 * MIB
HANDOFF_BYTES = 256 * MIB
JOBS = 100
JOB_SEEDS = 100
ATTEMPTS = 100
PLANNED_ATTEMPTS = 1_000
PLANNED_CASE_EXECUTIONS = 100_000

# Ours
SETTING_BYTES = 256 * KIB  # an evaluation's `task` or `runtime`
TIMESTAMP_BYTES = 64 * KIB
ALL_ID_BYTES = JSON_BYTES  # a handoff's distinct case IDs, counted again in each job
