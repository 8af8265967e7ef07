"""This format's limits. A value exactly at a limit is allowed."""

from stream_verify._core.limits import GIB, JSON, KIB, MIB

JOB_BYTES = 64 * GIB  # all files that are read
TRIALS = 100_000
FOLDER_ENTRIES = TRIALS + 1_000
RUNS = 1_000
SETUPS = 1_000  # different settings among a job's configs
OVERRIDES = 32  # in one config
STEPS = 1_000  # of one trial
METRIC_VALUES = 3_000_000  # A run has one for each trial and metric.

NAME_BYTES = KIB
REWARDS_BYTES = 64 * KIB  # of one trial or step
CONFIG_BYTES = MIB  # of one trial

CONFIG_SCANNING = JSON._replace(head_bytes=CONFIG_BYTES)
# The summary lists all trials with one reward in one row.
SUMMARY_SCANNING = JSON._replace(row_bytes=16 * MIB)
