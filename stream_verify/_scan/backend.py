"""Use the C extension where it was built, and the portable Python code elsewhere."""

import os
from typing import TYPE_CHECKING, Any

__all__ = [
    "Column",
    "Dictionary",
    "digest_cells",
    "hash_indented",
    "native",
    "scanner_name",
    "summarize_numbers",
    "unquote_strings",
]

native: Any
try:
    import stream_verify._scan._native as native
except ImportError:
    native = None


def scanner_name() -> str:
    is_forced = os.environ.get("STREAM_VERIFY_PORTABLE", "") not in ("", "0")
    return "native" if native and not is_forced else "portable"


# The scanner is chosen for each file. Tables of the two sorts cannot be mixed, so theirs is chosen once.
if scanner_name() == "native" and not TYPE_CHECKING:
    from stream_verify._scan._native import (
        Column,
        Dictionary,
        digest_cells,
        hash_indented,
        summarize_numbers,
        unquote_strings,
    )
else:
    from stream_verify._scan.portable.cell_hashes import digest_cells, hash_indented
    from stream_verify._scan.portable.table import (
        Column,
        Dictionary,
        summarize_numbers,
        unquote_strings,
    )
