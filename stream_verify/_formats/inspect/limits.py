"""The limits on one log. A value exactly at a limit is allowed."""

from stream_verify._core.limits import GIB, JSON, KIB, MIB
from stream_verify._formats.inspect import FORMAT

SAMPLES = 1_000_000  # Each epoch of a case is a sample.
LOG_BYTES = FORMAT.file_bytes  # of the file, and of its members unpacked
MEMBER_BYTES = 16 * GIB
DIRECTORY_BYTES = 256 * MIB
ENTRY_BYTES = 256  # of the directory, for each member
LONG_NAMES_BYTES = 40 * MIB  # that the directory may have besides
KEPT_BYTES = 2 * GIB  # of all scores, summaries, reductions and metadata that metrics use
JSON_LIMITS = JSON._replace(row_bytes=32 * MIB, batch_bytes=128 * KIB)

RESULTS = 2_000  # in `results.scores`; and as many scorers, and as many reductions
DECLARED_METRICS = 2_000
METADATA_KEYS = 32  # that metrics group or cluster by
USAGE_FIELDS = 100_000  # over all models and roles
