"""Our own output files: never among the evidence, and written whole or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stream_verify._core import kinds
from stream_verify._core.findings import EvidenceError, UsageError
from stream_verify._io.names import has_archive_suffix, is_url
from stream_verify._io.opening import STDIN, split_archive_path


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
    return (os.path.exists(path) and not os.path.isfile(path)) or _is_same(path, 1)


def refuse_unsafe_outputs(
    outputs: Sequence[str], roots: Sequence[str], inputs: Sequence[str], *, roots_are_handoffs: bool
) -> None:
    for index, output in enumerate(outputs):
        if output in ("", STDIN) or "\0" in output or os.path.isdir(output):
            raise UsageError(f"{output!r} cannot be an output: it is not the path of a file")
        if any(_is_same(output, other) for other in (*inputs, *outputs[:index])):
            raise UsageError(f"{output} cannot be an output: it is also the receipt, policy or other output")
        target = Path(os.path.realpath(output))
        if _is_part_of_handoff(target) or any(
            _is_evidence(target, root, roots_are_handoffs) for root in roots
        ):
            raise UsageError(
                f"{output} cannot be an output: it is inside a handoff, which is never written to"
            )


def _is_part_of_handoff(target: Path) -> bool:
    """Of any handoff: the one that is being verified may lie inside a larger one."""
    return any(
        _has_report(folder) and _could_be_read(target, target.relative_to(folder).parts[0])
        for folder in target.parents
    )


def _has_report(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in kinds.KIND_OF_REPORT)


def _is_evidence(target: Path, root: str, is_handoff: bool) -> bool:
    if root == STDIN:
        return _is_same(target, 0)
    if is_url(root):
        scheme, _, root = root.partition("://")
        if scheme not in ("file", "local"):
            return False
    while (parts := split_archive_path(root))[1] is not None:
        root = parts[0]
    if os.path.isdir(root):
        below = _path_below(target, root)
        return below is not None and (is_handoff or _is_in_some_handoff(target, len(below)))
    # A report's other files are beside it.
    below = _path_below(target, os.path.dirname(root) or os.curdir)
    is_beside = below is not None and not has_archive_suffix(root)
    is_standard = os.path.basename(root) in kinds.KIND_OF_REPORT
    return _is_same(target, root) or bool(
        below and is_beside and (is_standard or _could_be_read(target, below[0]))
    )


def _is_in_some_handoff(target: Path, depth: int) -> bool:
    has_report = any(map(_has_report, target.parents[:depth]))
    return has_report or _could_be_read(target, target.name) or has_archive_suffix(target.name)


def _could_be_read(target: Path, name: str) -> bool:
    if name == kinds.JUNIT:  # also the usual name for our own report
        return target.with_name(kinds.MANIFEST).exists()
    return name in (*kinds.EVIDENCE_NAMES, kinds.JOBS, kinds.ATTEMPTS)


def _path_below(target: Path, folder: str) -> tuple[str, ...] | None:
    above = next((parent for parent in target.parents if _is_same(parent, folder)), None)
    return target.relative_to(above).parts if above else None


def _is_same(path: str | Path, other: str | int) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(os.stat(path), os.stat(other))
    return isinstance(other, str) and "\0" not in other and os.path.realpath(path) == os.path.realpath(other)
