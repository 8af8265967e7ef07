"""An archive's members, as a source like any folder."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol, Union

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._core.text import shorten
from stream_verify._io.interface import Entry, EntryType, File, Stream, join

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


class Member(Protocol):
    @property
    def size(self) -> int: ...

    def open(self) -> Stream: ...


class Unread(NamedTuple):
    """A member of a stream that was passed over, because no rule may read it."""

    size: int

    def open(self) -> Stream:
        raise OSError("it was not kept from the archive")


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


class TooManyMembers(EvidenceError):
    def __init__(self, archive: str, what: str) -> None:
        advice = "for an archive of many handoffs, use `stream-verify batch`"
        super().__init__("LIMIT_EXCEEDED", archive, f"is past the limit of {what}; {advice}")


def split_name(name: str) -> list[str]:
    """The steps of a member's name, whichever system wrote it."""
    path = name.replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if _ABSOLUTE.match(path) or ".." in parts or "\0" in path:
        raise EvidenceError(
            "ARCHIVE_UNSAFE", shorten(name), "has a name that is absolute, or holds `..` or NUL"
        )
    if len(name) > limits.PATH_CHARACTERS:
        limit = f"{limits.PATH_CHARACTERS:,} characters"
        raise EvidenceError("LIMIT_EXCEEDED", shorten(name), f"has a name past the limit of {limit}")
    return parts


class TreeBuilder:
    def __init__(self, archive: str, most_members: int) -> None:
        self.root: Tree = {}
        self._archive = archive
        self._most = most_members
        self._room = most_members

    def add_folder(self, name: str) -> None:
        self._spend(1)
        self._folder(name, split_name(name))

    def add_file(self, name: str, member: Member) -> None:
        *parents, last = split_name(name) or ["."]
        folder = self._folder(name, parents)
        self._spend(1 + len(last) // 256)  # A long name costs the memory of several members.
        if isinstance(folder.get(last), dict):
            raise _both_file_and_folder(name)
        folder[last] = (
            Refused("ARCHIVE_UNSAFE", name, "is in the archive twice") if last in folder else member
        )

    def _folder(self, name: str, parts: list[str]) -> Tree:
        folder = self.root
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
            raise TooManyMembers(self._archive, f"{self._most:,} members and folders")


def _both_file_and_folder(name: str) -> EvidenceError:
    return EvidenceError("ARCHIVE_UNSAFE", name, "is in the archive twice, as a file and as a folder")


class Archive:
    def __init__(self, tree: Tree, location: str, stamp: tuple[object, ...]) -> None:
        self.location = location
        self._tree = tree
        self._stamp = stamp  # the archive's own stands for every member's

    def entry(self, path: str) -> Entry | None:
        node = self._find(path)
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
        return Archive(self._folder(folder), join(self.location, folder), self._stamp)

    def members(self) -> Iterator[tuple[str, Member]]:
        folders = [("", self._tree)]
        while folders:
            path, folder = folders.pop()
            for name, node in folder.items():
                if isinstance(node, dict):
                    folders.append((join(path, name), node))
                else:
                    yield join(path, name), node

    def refuse_unsafe_content(self) -> None:
        for _, member in self.members():
            if isinstance(member, Refused):
                member.open()

    def _find(self, path: str) -> Tree | Member | None:
        node: Tree | Member | None = self._tree
        for part in filter(None, path.split("/")):
            node = node.get(part) if isinstance(node, dict) else None
        return node

    def _folder(self, path: str) -> Tree:
        node = self._find(path)
        if not isinstance(node, dict):
            raise NotADirectoryError(f"{path} is not a folder in the archive")
        return node
