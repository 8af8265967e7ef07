"""Read a file that the receiver wrote. Unlike evidence, it may be a link or a pipe."""

import os

from stream_verify._core.findings import UsageError
from stream_verify._core.limits import describe_bytes
from stream_verify._io.names import path_text


def read_receiver_file(path: str | os.PathLike[str], limit: int) -> bytes:
    try:
        with open(path_text(path, "the file"), "rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"{os.fspath(path)}: cannot be read: {error.strerror}") from None
    if len(content) > limit:
        raise UsageError(f"{os.fspath(path)}: is larger than the limit of {describe_bytes(limit)}")
    return content
