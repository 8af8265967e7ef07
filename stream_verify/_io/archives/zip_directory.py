"""A zip's directory: the list of members at its end. `zipfile` would take 400 bytes of memory for each."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from stream_verify._core.findings import EvidenceError
from stream_verify._io.archives.storage import Span

# The records of a zip, without the fields that are not read. Each starts with its signature.
_END = struct.Struct("<4s6xHIIH")  # the directory's entries, size and offset; the comment's length
_ZIP64_END = struct.Struct("<4s28xQQQ4s16x")  # the same three; and the locator that follows the record
_ENTRY = struct.Struct("<4s4xHH4xIIIHHH6xHI")  # flags, method, CRC, two sizes, three lengths, mode, offset
_EXTRA_FIELD = struct.Struct("<HH")  # kind, length

_LONGEST_COMMENT = 0xFFFF
_IN_ZIP64_FIELD = 0xFFFFFFFF
_ZIP64_FIELD, _UNICODE_NAME_FIELD = 0x0001, 0x7075

PathOf = Callable[[bytes], str]  # what to call a member in a message, given its name


class ZipMember(NamedTuple):
    """What the directory says of one member."""

    name: bytes
    offset: int  # of its header
    packed_size: int
    size: int
    crc: int
    method: int
    flags: int
    mode: int  # its Unix file type and permissions, or 0
    has_other_name: bool  # An extra field gives another name, which some readers prefer.


class ZipDirectory:
    """Keeps the directory as bytes, and parses an entry when it is needed.

    `check_size` is given the directory's size and declared number of entries before it is read.
    It raises if they are too large.
    """

    def __init__(
        self, span: Span, file: str, path_of: PathOf, check_size: Callable[[int, int], None]
    ) -> None:
        self.span, self.file, self.path_of = span, file, path_of
        # `trailing_bytes` follow the end record and its comment. bsdtar pads with them, in a pipe.
        self.offset, self._size, count, self.trailing_bytes = _locate(span, file)
        check_size(self._size, count)
        self.tail = self.read_at(self.offset, span.size - self.offset)  # to the end of the file

    def read_at(self, offset: int, size: int) -> bytes:
        return self.span.storage.read_at(self.span.start + offset, min(size, self.span.size - offset))

    def entries(self) -> Iterator[tuple[int, ZipMember]]:
        """Each entry in the directory's order, with its position for `member_at`."""
        position = 0
        while position < self._size:
            member, end = self._parse(position)
            yield position, member
            position = end
        if position != self._size:
            raise damaged(self.file, "its list of members has the wrong length")

    def member_at(self, position: int) -> ZipMember:
        return self._parse(position)[0]

    def _parse(self, position: int) -> tuple[ZipMember, int]:
        """An entry, and the position of the next one."""
        tail, has_other_name = self.tail, False
        try:
            signature, flags, method, crc, packed, size, name_length, extra_length, comment, mode, offset = (
                _ENTRY.unpack_from(tail, position)
            )
            name_end = position + _ENTRY.size + name_length
            name = tail[name_end - name_length : name_end]
            if extra_length:
                extra = tail[name_end : name_end + extra_length]
                (size, packed, offset), has_other_name = _read_extra(extra, name, [size, packed, offset])
        except struct.error:
            raise damaged(self.file, "its list of members cannot be read") from None
        if signature != b"PK\1\2":
            raise damaged(self.file, "its list of members cannot be read")
        if 0 in name:  # Python's `zipfile` ends the name there.
            raise two_names(self.path_of(name))
        if offset + packed > self.offset:
            raise damaged(self.path_of(name), "it lies outside the file")
        # The class's own constructor is written in Python, and would take a third of the time here.
        fields = (name, offset, packed, size, crc, method, flags, mode, has_other_name)
        return tuple.__new__(ZipMember, fields), name_end + extra_length + comment


class LatestMembers:
    """The members of a zip that is appended to, in file order. Of those with one name, the last counts.

    Names are not taken as paths. `check_entry` sees every entry once, in the directory's order, and
    may raise. Besides the directory's bytes, a member takes 4 bytes of memory.
    """

    def __init__(self, directory: ZipDirectory, check_entry: Callable[[ZipMember], None]) -> None:
        if directory.trailing_bytes:
            raise damaged(directory.file, "it goes on after its list of members")
        self._directory = directory
        positions, offsets, name_hashes = array("I"), array("Q"), array("q")
        for position, member in directory.entries():
            if member.has_other_name:
                raise two_names(directory.path_of(member.name))
            check_entry(member)
            positions.append(position)
            offsets.append(member.offset)
            name_hashes.append(hash(member.name))

        self.superseded: list[bytes] = []  # the name of each entry that a later one replaces
        dropped = self._find_superseded(positions, name_hashes)
        order: range | list[int] = range(len(positions))
        if any(first > second for first, second in pairwise(offsets)):
            order = sorted(order, key=offsets.__getitem__)
        self._positions = array("I", (positions[index] for index in order if index not in dropped))

    def __len__(self) -> int:
        return len(self._positions)

    def __iter__(self) -> Iterator[ZipMember]:
        return map(self._directory.member_at, self._positions)

    def _find_superseded(self, positions: array[int], name_hashes: array[int]) -> set[int]:
        """Their indexes. Only the names whose hash repeats are held in memory."""
        repeated = {first for first, second in pairwise(sorted(name_hashes)) if first == second}
        latest: dict[bytes, int] = {}
        dropped = set()
        for index, name_hash in enumerate(name_hashes if repeated else ()):
            if name_hash in repeated:
                name = self._directory.member_at(positions[index]).name
                if name in latest:
                    dropped.add(latest[name])
                    self.superseded.append(name)
                latest[name] = index
        return dropped


def damaged(path: str, cause: str) -> EvidenceError:
    return EvidenceError("ARCHIVE_DAMAGED", path, f"is cut off or damaged: {cause}")


def two_names(path: str) -> EvidenceError:
    return EvidenceError("ARCHIVE_UNSAFE", path, "has a name that can be read in two ways")


def does_not_match(file: str, offset: int) -> EvidenceError:
    return damaged(file, f"its list of members does not match its content at byte {offset}")


def _read_extra(extra: bytes, name: bytes, numbers: list[int]) -> tuple[list[int], bool]:
    """An entry's sizes and offset with their 64-bit values filled in, and whether it has another name."""
    position, has_other_name = 0, False
    while position + _EXTRA_FIELD.size <= len(extra):
        kind, length = _EXTRA_FIELD.unpack_from(extra, position)
        position += _EXTRA_FIELD.size + length
        if position > len(extra):
            raise struct.error("an extra field is longer than its entry")
        data = extra[position - length : position]
        if kind == _ZIP64_FIELD:
            wide = iter(struct.unpack_from(f"<{numbers.count(_IN_ZIP64_FIELD)}Q", data))
            numbers = [next(wide) if number == _IN_ZIP64_FIELD else number for number in numbers]
        elif kind == _UNICODE_NAME_FIELD and data[5:] != name:  # The name follows a version and a CRC.
            has_other_name = True
    return numbers, has_other_name


def _locate(span: Span, file: str) -> tuple[int, int, int, int]:
    """The directory's offset, size and declared number of entries, and the number of trailing bytes.

    It must end where the end records start, so that every reader finds the same one.
    """
    tail_offset = max(0, span.size - _ZIP64_END.size - _END.size - _LONGEST_COMMENT)
    tail = span.storage.read_at(span.start + tail_offset, span.size - tail_offset)
    end = tail.rfind(b"PK\5\6")
    if not 0 <= end <= len(tail) - _END.size:
        raise damaged(file, "it has no list of members at its end")
    _, count, size, offset, comment_length = _END.unpack_from(tail, end)
    trailing_bytes = len(tail) - (end + _END.size + comment_length)
    if trailing_bytes < 0:
        raise damaged(file, "it ends inside its comment")
    if end >= _ZIP64_END.size:
        signature, *wide, locator = _ZIP64_END.unpack_from(tail, end - _ZIP64_END.size)
        if (signature, locator) == (b"PK\6\6", b"PK\6\7"):
            (count, size, offset), end = wide, end - _ZIP64_END.size
    if offset + size != tail_offset + end:
        raise does_not_match(file, offset)
    return offset, size, count, trailing_bytes
