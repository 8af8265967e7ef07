"""Say what stands where a file or folder should be: a link, a DVC pointer, or something else."""

from __future__ import annotations

import errno
import os

from stream_verify._core.findings import EvidenceError
from stream_verify._io.folder import Folder
from stream_verify._io.interface import Entry, EntryType, File, Source, has

DVC_SUFFIX = ".dvc"


def regular_file(source: Source, path: str) -> File:
    entry = source.entry(path)
    if entry is None:
        raise EvidenceError("FILE_MISSING", path, "is missing")
    if entry.type is not EntryType.FILE:
        raise wrong_type(source, path, entry, EntryType.FILE)
    return File(path, entry)


def wrong_type(source: Source, path: str, entry: Entry, wanted: EntryType) -> EvidenceError:
    if entry.type is EntryType.LINK:
        return link_refusal(source, path)
    return EvidenceError("NOT_REGULAR", path, f"is {entry.type.value}, not {wanted.value}")


def link_refusal(source: Source, path: str) -> EvidenceError:
    """For an entry of type LINK: a link that may not be followed, or that leads nowhere."""
    if not isinstance(source, Folder):
        return EvidenceError("SYMLINK", path, "is a link, and only those in local folders can be followed")
    link = os.path.join(source.location, path)
    try:
        os.stat(link)
        is_loop = source.leads_back(path)
    except OSError as error:
        if error.errno != errno.ELOOP:
            cause = f"leads to {os.path.realpath(link)}: {error.strerror}"
            advice = "Its content may not have been fetched, as before `git annex get` or `dvc pull`"
            return EvidenceError("SYMLINK", path, f"is a dangling symlink, which {cause}. {advice}")
        is_loop = True
    if is_loop:
        return EvidenceError("SYMLINK", path, "is a symlink that makes a loop")
    advice = "if the store is your own, pass --follow-links"
    return EvidenceError(
        "SYMLINK", path, f"is a symlink ({advice}); its real path is {os.path.realpath(link)}"
    )


def not_pulled(source: Source, path: str) -> EvidenceError | None:
    """If `path` is missing, and DVC's pointer to it is there."""
    if source.entry(path) or not has(source, path + DVC_SUFFIX, EntryType.FILE):
        return None
    return EvidenceError(
        "CONTENT_NOT_FETCHED", path, "is missing, but DVC's pointer to it is here; run `dvc pull`"
    )
