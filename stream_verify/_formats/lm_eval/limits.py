"""This format's limits. A value exactly at a limit is allowed."""

from stream_verify._core.limits import GIB, JSON, KIB, MIB

RUN_BYTES = 64 * GIB  # the results and all samples files
UNPACKED_BYTES = 16 * GIB  # what comes out of all compressed samples files
LINES = 10_000_000  # of all samples files
TASKS = 10_000
GROUP_MEMBERS = 1_000_000  # of all groups, counting the members of their subgroups too
METRICS = 1_000  # of one task or group, with its standard errors
FILTERS = 1_000  # of one task
STEPS = 100  # of one filter; and the patterns that one step or metric ignores
SPARE_SAMPLES_FILES = 20  # Past this many more renamed files than tasks, none is tried.
DOC_ID = 2**32 - 1
VALUE_BYTES = 64 * KIB  # one metric's value on one line; a longer one is not checked

# A line holds its document and its prompt, and long-context tasks have millions of words in each.
# Values are compared recursively, so the depth stays well within Python's own limit.
# Larger batches share the cost of each step among more lines, and take more memory.
SCANNING = JSON._replace(depth=200, head_bytes=32 * MIB, row_bytes=64 * MIB, batch_bytes=512 * KIB)
