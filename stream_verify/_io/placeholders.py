"""Say why a link, or a DVC pointer, stands where a file or folder should be."""

from __future__ import annotations

import errno
import os

from stream_verify._core.findings import EvidenceError
from stream_verify._io.folder import Folder
from stream_verify._io.interface import EntryType, Source, has

DVC_SUFFIX = ".dvc"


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
