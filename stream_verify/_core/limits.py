"""Every limit, in one place. A value exactly at a limit is allowed."""

from typing import NamedTuple

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

# Set by the EvalArc format
JSON_BYTES = 64 * MIB
TOML_BYTES = MIB
JUNIT_BYTES = 4 * MIB
HANDOFF_BYTES = 256 * MIB
JOBS = 100
JOB_SEEDS = 100
ATTEMPTS = 100
PLANNED_ATTEMPTS = 1_000
PLANNED_CASE_EXECUTIONS = 100_000


# The rest are ours. They keep time and memory bounded, whatever the sender wrote.
class JsonLimits(NamedTuple):
    depth: int = 1_000
    number_length: int = 4_300
    one_key_bytes: int = MIB  # with its quotes
    key_count: int = 500_000  # of an object and the objects around it, together
    key_bytes: int = 16 * MIB
    head_bytes: int = 16 * MIB  # all that rules read of one file, outside its long lists
    row_bytes: int = MIB  # all that rules read of one case or row
    batch_bytes: int = 256 * KIB  # Rows are handed over once there are this many bytes of them.


JSON = JsonLimits()
HEAD_VALUES = 700_000  # No file has room for the cases of so many seeds.
HEAD_STRUCTURES = 250_000  # strings, members, objects and arrays, which cost more than numbers
SETTING_BYTES = 256 * KIB  # an evaluation's `task` or `runtime`
TIMESTAMP_BYTES = 64 * KIB
CHECK_NAMES = 20_000
CHECK_NAME_CHARACTERS = 2 * MIB

# A whole handoff's work. What stays in memory weighs more than its time alone would make it.
STEPS = 30_000_000
STEPS_PER_ROW = 13  # or case; and one for each character of its seed
STEPS_PER_MARK = 2  # a comma or opening bracket in a row, which stands for a value
STEPS_PER_OUTCOME = 12  # each different one in an evaluation
OUTCOMES_TOLD_APART = 1_000  # With more than these, each of its cases counts as different.
STEPS_PER_HEAD_BYTE = 2
STEPS_PER_NAME_SET = 150  # each different set of check names in an evaluation
STEPS_PER_NAME_IN_SET = 10
STEPS_PER_REQUIRED_DIMENSION = 600

ERRORS = 1_000  # Past these, the search for more stops.

TOML_KEY_PARTS = 64
TOML_MARKS = 50_000  # dots, brackets and braces: each can make the parser build a table
XML_ELEMENTS = 1_000
XML_ATTRIBUTES = 100_000
FOLDER_ENTRIES = 10_000  # in `jobs` or `attempts`
POLICY_BYTES = MIB
RECEIPT_BYTES = 16 * MIB


class ArchiveLimits(NamedTuple):
    members: int
    directory_bytes: int  # a zip's list of members
    unpacked_bytes: int  # all that comes out of a stream, and so the temporary file too


ARCHIVE = ArchiveLimits(members=100_000, directory_bytes=6 * MIB, unpacked_bytes=2 * GIB)
BATCH_ARCHIVE = ArchiveLimits(members=1_000_000, directory_bytes=128 * MIB, unpacked_bytes=16 * GIB)
WINDOW_BYTES = 128 * MIB  # a zstd window or xz dictionary: what `zstd --long` and `--ultra -22` need
FRAMES = 1_000_000  # of one compressed stream
TAR_HEADER_BYTES = 64 * KIB
PATH_CHARACTERS = 4_096  # of an archive's member, or in a sealed-evaluation record
ARCHIVE_NESTING = 2  # in a batch
PROCESSES = 61  # of a batch; Windows can wait on no more


def describe_bytes(count: int) -> str:
    for unit, name in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if count >= unit and count % unit == 0:
            return f"{count // unit} {name}"
    return f"{count:,} bytes"
