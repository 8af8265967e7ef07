"""Where a record's paths lead, and which of them name one file. Nothing is opened."""

from __future__ import annotations

import os
import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from stream_verify._core import limits
from stream_verify._formats.sealed.record import SEALED, DeclaredFile, digest_of

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


def safe_path(folder: str, path: Any) -> str | None:
    """The resolved path, if it stays inside `folder`."""
    if not isinstance(path, str):
        return None
    path = path.replace("\\", "/")
    if _ABSOLUTE.match(path) or ".." in path.split("/"):
        return None
    resolved = _resolve(folder, path)
    return resolved if resolved and (resolved + os.sep).startswith(os.path.join(folder, "")) else None


def _resolve(folder: str, path: str) -> str | None:
    if not 0 < len(path) <= limits.PATH_CHARACTERS:
        return None
    try:
        resolved = Path(os.path.realpath(os.path.join(folder, path)))
        # `realpath` gives up at a loop, and leaves the links that come after it.
        return None if any(map(os.path.islink, (resolved, *resolved.parents))) else str(resolved)
    except (OSError, ValueError, RecursionError):  # NUL, or a chain of links without an end
        return None


class KnownFiles:
    """Recognises files under any name: by resolved path, by inode and by declared digest."""

    def __init__(self, files: Iterable[DeclaredFile] = ()) -> None:
        self._names: dict[Hashable, str] = {}
        self.add(files)

    def add(self, files: Iterable[DeclaredFile]) -> None:
        for file in files:
            for identity in _identities(file.path, file.digest):
                self._names.setdefault(identity, file.name)

    def name_of(self, path: str | None, digest: str | None = None) -> str | None:
        return next(
            (self._names[identity] for identity in _identities(path, digest) if identity in self._names), None
        )


def _identities(path: str | None, digest: str | None) -> list[Hashable]:
    identities: list[Hashable] = [("digest", digest)] if digest else []
    if path:
        identities.append(("path", path))
        with suppress(OSError):  # A sealed file need not exist.
            status = os.stat(path)
            identities.append((status.st_dev, status.st_ino))
    return identities


def declared_as_sealed(document: dict[str, Any], folder: str, record_name: str) -> list[DeclaredFile]:
    """The files that records declare as sealed. They stay unopened even if a record breaks other rules."""
    sources = document.get("sources")
    found = []
    for index, item in enumerate(sources if isinstance(sources, list) else ()):
        zone = item.get("zone") if isinstance(item, dict) else None
        if isinstance(zone, str) and zone.strip().lower() == SEALED:
            path = item["path"] if isinstance(item.get("path"), str) else ""
            name = f"sealed sources[{index}] of {record_name}"
            for spelling in {path, path.replace("\\", "/")}:
                found.append(DeclaredFile(name, (), SEALED, _resolve(folder, spelling), digest_of(item)))
    return found
