"""Ask the formats what to keep of an archive or a stream, and what to call it."""

from stream_verify import _formats
from stream_verify._core.limits import MIB
from stream_verify._formats.interface import Format, Preview
from stream_verify._io.interface import Source
from stream_verify._io.names import has_archive_suffix, without_compression

UNKNOWN_FILE_BYTES = 64 * MIB  # of a file whose name and first bytes do not show its format


def format_by_name(name: str) -> Format | None:
    """The format that reserves `name` for a report."""
    for format in _formats.FORMATS:
        if name in format.reserved_names and any(kind.report == name for kind in format.kinds):
            return format
    return None


def what_is_read() -> str:
    return "stream-verify reads: " + "; ".join(format.looks_like for format in _formats.FORMATS)


def is_packed_name(name: str) -> bool:
    """An archive, or a compressed file that could be evidence."""
    plain = without_compression(name)
    return has_archive_suffix(name) or (plain != name and _bytes_read_of(Preview(plain, b"")) > 0)


def _bytes_read_of(file: Preview) -> int:
    return max((format.file_bytes for format in _formats.FORMATS if format.may_read(file)), default=0)


class Formats:
    """The formats, as the `Recogniser` that unpacking needs."""

    def __init__(self, *, is_evidence_expected: bool = True) -> None:
        # Whether a stream that no format claims is an error. Otherwise it is a file like any other.
        self.is_evidence_expected = is_evidence_expected

    def bytes_to_keep(self, name: str, first_bytes: bytes, *, is_alone: bool = False) -> int:
        expected = UNKNOWN_FILE_BYTES if is_alone else 0
        return max(expected, _bytes_read_of(Preview(name, first_bytes)))

    def claims(self, source: Source, name: str) -> bool:
        return _formats.detect_file(source, name) is not None

    def name_for(self, source: Source, name: str) -> str:
        found = _formats.detect_file(source, name)
        format = found[0] if found else format_by_name(name)
        if format is None and self.is_evidence_expected:
            from stream_verify._engine.unknown import format_by_late_mark

            format = format_by_late_mark(source, name)
        # A format that finds its reports by name must be able to find this one.
        return format.kinds[0].report if format and format.reserved_names else name
