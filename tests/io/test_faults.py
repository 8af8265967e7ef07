"""The storage fails, or the files change under us. The outcome is exit 2, or a right verdict."""

import errno
import hashlib
import io
import os
import shutil
import signal
import tempfile
import threading
from collections import Counter
from itertools import count

import pytest

from large_fixtures.documents import repetition_files
from large_fixtures.shapes import write
from stream_verify import verify
from stream_verify._io.folder import Folder
from stream_verify._io.hashing import Hasher, HashQueue
from tests.evidence import KINDS, codes, evaluation, found, handoff, only_error
from tests.io.packing import PACKERS, Pipe, members_of

ATTEMPT = "attempts/0002/evaluation.json"


@pytest.fixture(autouse=True)
def nothing_is_left_over(tmp_path_factory, monkeypatch):
    spool = tmp_path_factory.mktemp("spool")
    monkeypatch.setattr(tempfile, "tempdir", str(spool))
    threads, descriptors = threading.enumerate(), os.listdir("/dev/fd")
    yield
    assert (threading.enumerate(), os.listdir("/dev/fd"), os.listdir(spool)) == (threads, descriptors, [])


@pytest.fixture
def on_io(monkeypatch):
    """Call `hook(operation, path)` before each stat, listing, open and read."""
    hooks = []

    def announce(operation, path):
        for hook in hooks[-1:]:
            hook(operation, os.fspath(path))

    def watched(operation, function):
        def call(path, *arguments, **options):
            announce(operation, path)
            return function(path, *arguments, **options)

        return call

    class WatchedFile(io.FileIO):
        def __init__(self, path, *arguments, **options):
            announce("open", path)
            super().__init__(path, *arguments, **options)

        def read(self, size):
            announce("read", self.name)
            return super().read(size)

    with monkeypatch.context() as patch:
        patch.setattr(os, "lstat", watched("stat", os.lstat))
        patch.setattr(os, "scandir", watched("list", os.scandir))
        patch.setattr(io, "FileIO", WatchedFile)
        yield hooks.append
        hooks.clear()


def large_repetition():
    """Large enough for threads."""
    return repetition_files([evaluation(seed=seed) | {"padding": "x" * 3_000_000} for seed in range(3)])


def fail_each_call(path, on_io, error, code):
    for number in count():
        calls = count()

        def fail(*_, calls=calls, number=number):
            if next(calls) == number:
                raise error

        on_io(fail)
        result = verify(path, jobs=3)
        if next(calls) <= number:
            break
        assert (result.exit_code, codes(result)) == (2, [code])
    assert result.ok
    return number


@pytest.mark.parametrize("kind", [*KINDS, "large", *PACKERS])
@pytest.mark.parametrize(
    ("error", "code"),
    [(OSError(errno.EIO, "Input/output error"), "READ_FAILED"), (MemoryError, "OUT_OF_MEMORY")],
)
def test_each_call_fails_in_turn(save, tmp_path, on_io, kind, error, code):
    if kind in PACKERS:
        path = tmp_path / f"evidence.{kind}"
        path.write_bytes(PACKERS[kind](members_of(handoff("suite"))))
    else:
        path = save(large_repetition() if kind == "large" else kind)
    assert fail_each_call(path, on_io, error, code) > 5


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("sort_keys", [False, True])
def test_each_file_is_opened_once_and_nothing_outside_is_touched(save, on_io, kind, sort_keys):
    folder, calls = save(kind, sort_keys=sort_keys), []
    on_io(lambda *call: calls.append(call))
    files = verify(folder).to_dict()["files"]
    assert Counter(path for what, path in calls if what == "open") == {
        f"{folder}/{name}": 1 for name in files
    }
    assert not [path for _, path in calls if "candidates" in path]


def test_sizes_are_checked_before_any_parsing(save, on_io):
    folder, calls = save("suite"), []
    for attempt in folder.glob("jobs/*/attempts/*/evaluation.json"):
        os.truncate(attempt, 60 * 2**20)
    on_io(lambda *call: calls.append(call))
    assert "256 MiB" in only_error(verify(folder)).message
    # After a failure, the report is looked at to see whether it is of another kind or format.
    assert {path for what, path in calls if what == "open"} == {f"{folder}/suite.json"}


def once(on_io, operation, path, action, skip=0):
    calls = count()
    on_io(lambda *call: action() if call == (operation, str(path)) and next(calls) == skip else None)


@pytest.mark.parametrize("growth", [-1, -2_000_000, 1, 2_000_000])
def test_a_file_that_shrinks_or_grows_while_it_is_read(save, on_io, growth):
    file = save(large_repetition()) / ATTEMPT
    once(on_io, "read", file, lambda: os.truncate(file, file.stat().st_size + growth), skip=1)
    assert found(verify(file.parents[2], jobs=4)) == [("FILE_CHANGED", ATTEMPT, "")]


def test_a_file_that_is_replaced_while_it_is_read_is_judged_as_it_was_hashed(save, on_io):
    folder = save(large_repetition())
    file, other = folder / ATTEMPT, write({"other": "{"}, folder) / "other"
    original = hashlib.sha256(file.read_bytes()).hexdigest()
    once(on_io, "read", file, lambda: other.replace(file), skip=1)
    assert verify(folder).to_dict()["files"][ATTEMPT]["sha256"] == original


@pytest.mark.parametrize("swapped", [ATTEMPT, "attempts/0002", "attempts"])
def test_a_link_that_is_swapped_in_after_the_listing(save, tmp_path, on_io, swapped):
    folder, copy = save("repetition"), save("repetition")

    def swap():
        shutil.move(folder / swapped, tmp_path / "moved")
        (folder / swapped).symlink_to(copy / swapped)

    once(on_io, "open", folder / ATTEMPT, swap)
    assert only_error(verify(folder)).file == ATTEMPT


def test_a_fifo_that_is_swapped_in_does_not_block(save, on_io):
    file = save("evaluation") / "evaluation.json"
    once(on_io, "open", file, lambda: (file.unlink(), os.mkfifo(file)))
    assert codes(verify(file)) == ["FILE_CHANGED"]


@pytest.mark.parametrize(("old", "new"), [(b"  ", b"\t "), (b'repetition.v1"', b'suite.v1"     ')])
def test_a_second_read_must_hash_the_same(save, on_io, old, new):
    folder = save("repetition")
    report = (folder / "repetition.json").rename(folder / "report.json")
    # The first opens are for its first bytes, which tell its packing and its format.
    once(on_io, "open", report, lambda: report.write_bytes(report.read_bytes().replace(old, new)), skip=3)
    assert "FILE_CHANGED" in codes(verify(report))


@pytest.mark.parametrize(("kind", "padding"), [("evaluation", 9_000_000), ("suite", 300_000)])
def test_a_failure_on_the_hashing_thread(save, monkeypatch, kind, padding):
    def fail_aside(hasher, chunk, update=Hasher.update):
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError
        update(hasher, chunk)

    monkeypatch.setattr(Hasher, "update", fail_aside)
    files = handoff(kind)
    for path in files:
        if path.endswith("evaluation.json"):
            files[path]["padding"] = "x" * padding
    assert codes(verify(save(files), jobs=2)) == ["OUT_OF_MEMORY"]


def test_a_system_with_no_thread_to_give(save, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert verify(save(large_repetition()), jobs=4).ok


def test_ctrl_c_stops_the_threads(save, on_io):
    def interrupt(operation, path):
        if (operation, threading.current_thread()) == ("read", threading.main_thread()):
            raise KeyboardInterrupt

    on_io(interrupt)
    with pytest.raises(KeyboardInterrupt):
        verify(save(large_repetition()), jobs=4)


def test_ctrl_c_while_waiting_for_a_thread(save, monkeypatch):
    is_waiting, is_interrupted = threading.Event(), threading.Event()

    def announce_the_wait(queue, leaving=0, wait=HashQueue.wait):
        if queue._waiting <= leaving:
            return
        try:
            is_waiting.set()
            wait(queue, leaving)
        finally:
            is_interrupted.set()

    def interrupt_the_wait(hasher, chunk, update=Hasher.update):
        if threading.current_thread() is not threading.main_thread() and not is_interrupted.is_set():
            is_waiting.wait(60)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            # A signal that comes just before the wait blocks is only seen when that ends, so end it soon.
            is_interrupted.wait(1)
        update(hasher, chunk)

    monkeypatch.setattr(HashQueue, "wait", announce_the_wait)
    monkeypatch.setattr(Hasher, "update", interrupt_the_wait)
    with pytest.raises(KeyboardInterrupt):
        verify(save(large_repetition()), jobs=2)


def test_an_internal_error_is_exit_2(save, monkeypatch):
    monkeypatch.setattr(Folder, "names", lambda *_: 1 / 0)
    assert only_error(verify(save("suite"))).code == "INTERNAL_ERROR"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_the_temporary_file(monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: open("/dev/full", "wb+"))  # noqa: SIM115
    finding = only_error(verify(Pipe(members_of(handoff("evaluation"))[0][1])))
    assert (finding.code, finding.message[-23:]) == ("WRITE_FAILED", "No space left on device")
