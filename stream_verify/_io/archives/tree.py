"""An archive's members, as a source like any folder."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol, Union

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, Finding, make_finding, past_limit
from stream_verify._core.limits import describe_bytes
from stream_verify._core.text import shorten
from stream_verify._io.interface import Entry, EntryType, File, Stream, join

_DRIVE = re.compile(r"/*[A-Za-z]:/")


class Member(Protocol):
    @property
    def size(self) -> int: ...

    def open(self) -> Stream: ...


class Unread(NamedTuple):
    """A member of a stream that does not look like evidence. Only its start was kept, for a preview."""

    name: str
    size: int
    start: Member

    def open(self) -> Stream:
        return _Start(self.name, self.start.open())


class _Start(NamedTuple):
    name: str
    stream: Stream

    def read(self, size: int, /) -> bytes:
        if data := self.stream.read(size):
            return data
        limit = f"{describe_bytes(limits.SPARE_BYTES)} for members that do not look like evidence"
        message = f"was not kept from the stream, being past the limit of {limit}; unpack the archive"
        raise EvidenceError("LIMIT_EXCEEDED", self.name, message)

    def close(self) -> None:
        pass


class Refused(NamedTuple):
    """A member that fails the handoff it is in, though not that handoff's neighbours."""

    code: str
    name: str
    message: str
    size: int = 0
    type: EntryType = EntryType.FILE

    def open(self) -> Stream:
        raise EvidenceError(self.code, self.name, self.message)


def link_or_device(name: str) -> Refused:
    return Refused("ARCHIVE_UNSAFE", name, "is a link or a device", type=EntryType.LINK)


Tree = dict[str, Union["Tree", Member]]


class Contents(NamedTuple):
    tree: Tree
    notes: tuple[Finding, ...] = ()


def split_name(name: str) -> list[str]:
    """The steps of a member's name, whichever system wrote it. Like tar and unzip, drop a leading /."""
    path = name.replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if _DRIVE.match(path) or ".." in parts or "\0" in path:
        raise EvidenceError("ARCHIVE_UNSAFE", shorten(name), "has a name that holds a drive, `..` or NUL")
    if len(name) > limits.PATH_CHARACTERS:
        limit = f"{limits.PATH_CHARACTERS:,} characters"
        raise EvidenceError("LIMIT_EXCEEDED", shorten(name), f"has a name past the limit of {limit}")
    return parts


class TreeBuilder:
    def __init__(self, archive: str, most_members: int) -> None:
        self.contents = Contents({})
        self._archive = archive
        self._most = most_members
        self._room = most_members

    def add_folder(self, name: str) -> None:
        self._spend(1)
        self._folder(name, split_name(name))

    def add_file(self, name: str, member: Member) -> None:
        *parents, last = split_name(name) or ["."]
        folder = self._folder(name, parents)
        if name.startswith(("/", "\\")) and not self.contents.notes:
            message = "names that start with / were read without it"
            note = make_finding("LEADING_SLASH", shorten(name), message, severity="note")
            self.contents = self.contents._replace(notes=(note,))
        self._spend(1 + len(last) // 256)  # A long name costs the memory of several members.
        if isinstance(folder.get(last), dict):
            raise _both_file_and_folder(name)
        folder[last] = (
            Refused("ARCHIVE_UNSAFE", name, "is in the archive twice") if last in folder else member
        )

    def regular_file(self, name: str) -> Member | None:
        node = _find(self.contents.tree, split_name(name))
        return None if isinstance(node, dict | Refused) else node

    def _folder(self, name: str, parts: list[str]) -> Tree:
        folder = self.contents.tree
        for part in parts:
            if part not in folder:
                self._spend(1 + len(part) // 256)
            inner = folder.setdefault(part, {})
            if not isinstance(inner, dict):
                raise _both_file_and_folder(name)
            folder = inner
        return folder

    def _spend(self, count: int) -> None:
        self._room -= count
        if self._room < 0:
            raise past_limit(f"{self._most:,} members and folders", self._archive)


def _both_file_and_folder(name: str) -> EvidenceError:
    return EvidenceError("ARCHIVE_UNSAFE", name, "is in the archive twice, as a file and as a folder")


def _find(tree: Tree, parts: list[str]) -> Tree | Member | None:
    node: Tree | Member | None = tree
    for part in filter(None, parts):
        node = node.get(part) if isinstance(node, dict) else None
    return node


class Archive:
    def __init__(self, contents: Contents, location: str, stamp: tuple[object, ...]) -> None:
        self.location = location
        self._tree, self._notes = contents
        self._stamp = stamp  # the archive's own stands for every member's

    def entry(self, path: str) -> Entry | None:
        node = _find(self._tree, path.split("/"))
        if node is None:
            return None
        if isinstance(node, dict):
            return Entry(EntryType.FOLDER)
        return Entry(node.type if isinstance(node, Refused) else EntryType.FILE, node.size, self._stamp)

    def names(self, folder: str) -> Iterator[str]:
        return iter(self._folder(folder))

    def open(self, file: File) -> Stream:
        folder, _, name = file.path.rpartition("/")
        member = self._folder(folder)[name]
        assert not isinstance(member, dict)
        return member.open()

    def below(self, folder: str) -> Archive:
        return Archive(Contents(self._folder(folder), self._notes), join(self.location, folder), self._stamp)

    def members(self) -> Iterator[tuple[str, Member]]:
        folders = [("", self._tree)]
        while folders:
            path, folder = folders.pop()
            for name, node in folder.items():
                if isinstance(node, dict):
                    folders.append((join(path, name), node))
                else:
                    yield join(path, name), node

    def refuse_unsafe_content(self) -> tuple[Finding, ...]:
        for _, member in self.members():
            if isinstance(member, Refused):
                member.open()
        return self._notes

    def _folder(self, path: str) -> Tree:
        node = _find(self._tree, path.split("/"))
        if not isinstance(node, dict):
            raise NotADirectoryError(f"{path} is not a folder in the archive")
        return node
