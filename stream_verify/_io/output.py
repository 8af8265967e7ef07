"""Our own output files are written whole or not at all."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stream_verify._core.findings import write_failure


@contextmanager
def writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise write_failure(path, error) from None


def write_files(contents: Mapping[str, Iterable[bytes]], appended: Container[str] = ()) -> None:
    """Replace each file, or add to it if it is among `appended`. None is replaced until all are ready."""
    with ExitStack() as cleanup:
        ready = {}
        for path in sorted(contents, key=lambda path: path in appended or _is_stream(path)):
            with writing(path):
                if path in appended or _is_stream(path):
                    # Opened again, stdout's file would be written over by what is printed next.
                    is_stdout = is_same_file(path, 1)
                    with io.FileIO(1 if is_stdout else path, "a", closefd=not is_stdout) as file:
                        append_whole(file, b"".join(contents[path]))
                else:
                    ready[path] = _draft(os.path.realpath(path), contents[path], cleanup)
        for path, draft in ready.items():
            with writing(path):
                os.replace(draft, os.path.realpath(path))


def append_whole(file: io.FileIO, data: bytes) -> None:
    """Append all of the content or none: if only a part fits, that part is taken off again."""
    written = 0
    try:
        while written < len(data):
            written += os.write(file.fileno(), data[written:])
    except OSError:
        with suppress(OSError):  # A pipe cannot take anything back.
            if written:
                file.truncate(file.tell() - written)
        raise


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
    """Whether it is a terminal, a pipe or the file that stdout goes to, none of which can be replaced."""
    return (os.path.exists(path) and not os.path.isfile(path)) or is_same_file(path, 1)


def is_same_file(path: str | Path, other: str | int) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(os.stat(path), os.stat(other))
    return isinstance(other, str) and "\0" not in other and os.path.realpath(path) == os.path.realpath(other)
