"""Our own output files are written whole or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stream_verify._core.findings import EvidenceError


@contextmanager
def writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EvidenceError("WRITE_FAILED", path, f"cannot be written: {error.strerror or error}") from None


def replace_files(contents: Mapping[str, Iterable[bytes]]) -> None:
    """No file is replaced until all of them are ready."""
    with ExitStack() as cleanup:
        ready = {}
        for path in sorted(contents, key=_is_stream):
            with writing(path):
                if _is_stream(path):
                    with open(path, "ab") as stream:
                        stream.writelines(contents[path])
                else:
                    ready[path] = _draft(os.path.realpath(path), contents[path], cleanup)
        for path, draft in ready.items():
            with writing(path):
                os.replace(draft, os.path.realpath(path))


def _draft(path: str, content: Iterable[bytes], cleanup: ExitStack) -> Path:
    draft = Path(path).with_name(f".stream-verify-{os.urandom(6).hex()}.tmp")
    with open(draft, "xb") as file:
        cleanup.callback(draft.unlink, missing_ok=True)
        file.writelines(content)
        file.flush()
        os.fsync(file.fileno())
    with suppress(FileNotFoundError):
        draft.chmod(stat.S_IMODE(os.stat(path).st_mode))
    return draft


def _is_stream(path: str) -> bool:
    """A terminal or a pipe cannot be replaced, nor can the file that stdout goes to."""
    return (os.path.exists(path) and not os.path.isfile(path)) or is_same_file(path, 1)


def is_same_file(path: str | Path, other: str | int) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(os.stat(path), os.stat(other))
    return isinstance(other, str) and "\0" not in other and os.path.realpath(path) == os.path.realpath(other)
