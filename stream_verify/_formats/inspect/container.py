"""The members of an `.eval` log. It is not opened as an archive: its names are no paths, and may repeat."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from stream_verify._core.findings import EvidenceError, past_limit
from stream_verify._core.limits import describe_bytes
from stream_verify._core.text import shorten
from stream_verify._formats.inspect import limits
from stream_verify._io.archives.storage import Span
from stream_verify._io.archives.zip_content import content_at
from stream_verify._io.archives.zip_directory import LatestMembers, ZipDirectory, ZipMember

HEADER, START = b"header.json", b"_journal/start.json"
SUMMARIES, REDUCTIONS = b"summaries.json", b"reductions.json"


def is_sample(name: bytes) -> bool:
    return name.startswith(b"samples/") and name.endswith(b".json")


class Container:
    """What the zip's directory says. No member has been read yet."""

    def __init__(self, span: Span, file: str) -> None:
        self.file = file
        self.others: dict[bytes, ZipMember] = {}  # that the rules read, besides the samples
        self.sample_count = self._unpacked_bytes = 0
        # I1: the shared reader checks the zip's directory here, and each member's size and CRC as it is read.
        self.directory = ZipDirectory(span, file, partial(_path_of, file), _check_size)
        # Of the members with one name, the last counts (I2).
        self.members = LatestMembers(self.directory, self._take_entry)
        self.sample_count -= sum(map(is_sample, self.members.superseded))

    def header_content(self) -> Iterator[bytes]:
        """It is read out of turn, and is not hashed."""
        return content_at(self.directory, self.header())

    def header(self) -> ZipMember:
        """The header, or the start of an unfinished run."""
        member = self.others.get(HEADER) or self.others.get(START)
        if member is None:  # I3: a log has one of the two.
            message = f"holds neither {HEADER.decode()} nor {START.decode()}"
            raise EvidenceError("FILE_MISSING", self.file, message)
        return member

    def _take_entry(self, member: ZipMember) -> None:
        self._unpacked_bytes += member.size
        if member.size > limits.MEMBER_BYTES:
            limit = f"{describe_bytes(limits.MEMBER_BYTES)} for one member"
            raise past_limit(limit, _path_of(self.file, member.name))
        if self._unpacked_bytes > limits.LOG_BYTES:
            raise past_limit(f"{describe_bytes(limits.LOG_BYTES)} unpacked", self.file)
        if is_sample(member.name):
            self.sample_count += 1
        elif member.name in (HEADER, START, SUMMARIES, REDUCTIONS):
            self.others[member.name] = member


def _path_of(file: str, name: bytes) -> str:
    return f"{file}!/{shorten(name.decode(errors='replace'))}"


def _check_size(size: int, member_count: int) -> None:
    most = min(limits.DIRECTORY_BYTES, limits.LONG_NAMES_BYTES + limits.ENTRY_BYTES * member_count)
    if size > most:
        raise past_limit(f"{describe_bytes(most)} for the list of a log's {member_count:,} members")
