"""The limits on one eval set. A value exactly at a limit is allowed. Each log has its own limits too."""

from stream_verify._core.limits import KIB, MIB

RUNS = 10_000  # in the plan
LOGS = 50_000  # in the folder, with every attempt
PLAN_BYTES = 256 * MIB
NAME_BYTES = KIB  # of a task's or a model's name, or a task ID, in the plan
