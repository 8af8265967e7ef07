"""The limits on one log. A value exactly at a limit is allowed."""

from stream_verify._core.limits import GIB, JSON, MIB
from stream_verify._formats.inspect import FORMAT

SAMPLES = 1_000_000  # Each epoch of a case is a sample.
LOG_BYTES = FORMAT.file_bytes  # of the file, and of its members unpacked
MEMBER_BYTES = 16 * GIB
DIRECTORY_BYTES = 256 * MIB
SELECTED_BYTES = 2 * GIB  # all that the rules read of the samples, summaries and reductions
JSON_LIMITS = JSON._replace(row_bytes=JSON.head_bytes)

ROWS = 2_000  # of `results.scores`; and as many reductions records
DECLARED_METRICS = 2_000
METADATA_KEYS = 32  # that metrics group or cluster by
USAGE_FIELDS = 100_000  # over all models and roles
