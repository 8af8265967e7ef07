"""The limits that hold for every format. Each has more of its own. A value exactly at a limit is allowed."""

from typing import NamedTuple

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB


# These keep time and memory bounded, whatever the sender wrote.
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
HEAD_VALUES = 700_000  # outside tables. A valid file cannot list this many seeds within its size limit.
HEAD_STRUCTURES = 250_000  # objects, arrays and members, which cost more than other values

ERRORS = 1_000  # Past these, the search for more stops.
TABLE_ERRORS = 500  # the same, for the rows of one long list

WARNINGS_OF_ONE_CODE = 100  # different ones that are kept. The rest are only counted.

CASE_ID_BYTES = 64 * KIB
ALL_CASE_IDS_BYTES = 40 * MIB  # of one run: room for a million UUIDs
# With more unscored attempts than this for each scored one, a median or the like is taken to be the worst.
FILLED_IN = 1_000

TOML_KEY_PARTS = 64
TOML_MARKS = 50_000  # dots, brackets and braces: each can make the parser build a table
XML_ELEMENTS = 1_000
XML_ATTRIBUTES = 5_000  # lxml takes quadratic time to list those of one element.
FOLDER_ENTRIES = 10_000  # in a folder that is part of a handoff
POLICY_BYTES = 64 * MIB
POLICY_MARKS = 2_000_000  # in place of TOML_MARKS: the receiver writes a policy, for up to 10,000 tasks
RECEIPT_BYTES = 256 * MIB  # The largest handoff has 600,000 files.


class ArchiveLimits(NamedTuple):
    members: int
    directory_bytes: int  # a zip's list of members
    unpacked_bytes: int  # all that comes out of a stream, and so the temporary file too


# They leave room for the largest handoff of any format: a Harbor job of 100,000 trials and 64 GiB.
ARCHIVE = ArchiveLimits(members=2_500_000, directory_bytes=384 * MIB, unpacked_bytes=80 * GIB)
WINDOW_BYTES = 128 * MIB  # a zstd window or xz dictionary: what `zstd --long` and `--ultra -22` need
COMPRESSION_LAYERS = 3  # the sender's, a store's and a web server's
SPARE_BYTES = 256 * MIB  # kept from a streamed tar, of members that do not look like evidence
FRAMES = 1_000_000  # of one compressed stream
PREVIEW_BYTES = 4 * KIB  # of a file, to tell its format by
DOWNLOAD_BYTES = 16 * GIB
SILENT_SECONDS = 120  # of a web server
TAR_HEADER_BYTES = 64 * KIB
PATH_CHARACTERS = 4_096  # of an archive's member, or in a sealed-evaluation record
ARCHIVE_NESTING = 2  # in a batch
PROCESSES = 61  # of a batch; Windows can wait on no more


def describe_bytes(count: int) -> str:
    for unit, name in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if count >= unit and count % unit == 0:
            return f"{count // unit} {name}"
    return f"{count:,} bytes"
