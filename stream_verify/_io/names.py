"""What a name alone says about a file or folder."""

import os
import re

from stream_verify._core.findings import UsageError

MAC_FOLDER = "__MACOSX"
CHECKPOINTS_FOLDER = ".ipynb_checkpoints"  # Jupyter keeps a copy here of each file that it opens.
_ARCHIVE = r"\.(zip|tar|tgz|tzst|txz|tbz2?)"
_COMPRESSED = r"\.(gz|zstd?|xz|bz2)"
_UNSUPPORTED = (
    r"\.(7z|rar|zipx|tlz4?|tzo|taz|tz)\Z"
    rf"|({_ARCHIVE}|\.json|\.7z)({_COMPRESSED})?\.(lz4|lz|lzma|lzo|br|sz|z|gpg|age|enc|001)\Z"
)


def path_text(value: object, argument: str) -> str:
    """A path argument as text. All else is refused, since `open` takes a number for a file descriptor."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        raise UsageError(f"{argument} must be a path, not {type(value).__name__}")
    return text


def is_litter(name: str) -> bool:
    """Whether it is a file that desktops leave in every folder that they show."""
    return name in (".DS_Store", "Thumbs.db", "desktop.ini") or name.startswith("._")


def has_archive_suffix(name: str) -> bool:
    """A zip, a tar or a compressed report, in a form that can be read."""
    return re.search(rf"{_ARCHIVE}({_COMPRESSED})*\Z", name.lower()) is not None or is_compressed_json(name)


def is_compressed_json(name: str) -> bool:
    return re.search(rf"\.json({_COMPRESSED})+\Z", name.lower()) is not None


def without_compression(name: str) -> str:
    return re.sub(rf"(?i)({_COMPRESSED})+\Z", "", name)


def has_unsupported_suffix(name: str) -> bool:
    """An archive or a report that is packed, encrypted or split in a way that cannot be read."""
    return re.search(_UNSUPPORTED, name.lower()) is not None
