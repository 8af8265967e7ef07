"""Worker processes, each at the end of a pipe of its own.

The standard pool shares one pipe for all replies, and waits for ever when a worker dies halfway through
one. It also needs threads, which a strained machine may refuse. Here a death is the end of that worker's
pipe, and there is no thread: work is handed out and collected only during `submit` and `wait`.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from stream_verify._core import limits

_Value = TypeVar("_Value")
_STOP = b""
_FILES_PER_WORKER = 3  # our pipe, and two by which `multiprocessing` follows the process


class ProcessPool:
    """A worker starts when there is work for it, and gets one call at a time."""

    def __init__(self, size: int) -> None:
        self.size = min(size, _most_workers())
        self._processes: dict[Connection, BaseProcess] = {}
        self._running: dict[Connection, Future[Any]] = {}
        self._queue: deque[tuple[Future[Any], bytes]] = deque()

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._queue)

    def submit(self, function: Callable[..., _Value], *arguments: Any) -> Future[_Value]:
        future: Future[_Value] = Future()
        self._queue.append((future, pickle.dumps((function, arguments))))
        self.wait(timeout=0)
        return future

    def wait(self, timeout: float | None = None) -> None:
        """Take the replies that are ready, or wait for one. Then give each free worker a call."""
        # An idle worker's pipe is ready only when it has died, so it is removed before it gets a call.
        ready = wait(self._processes, timeout if self._running else 0) if self._processes else []
        for pipe in [pipe for pipe in self._processes if pipe in ready]:
            self._receive(pipe)
        while self._queue and len(self._running) < self.size:
            self._hand_out()

    def close(self) -> None:
        for pipe, process in self._processes.items():
            if pipe in self._running:
                process.kill()  # It only reads, so nothing is left half done.
            else:
                with suppress(OSError):
                    pipe.send_bytes(_STOP)
        for pipe in list(self._processes):
            self._remove(pipe)

    def _hand_out(self) -> None:
        pipe = next((pipe for pipe in self._processes if pipe not in self._running), None)
        if pipe is None:
            try:
                pipe = self._start_worker()
            except (OSError, MemoryError):  # Go on with the workers that there are, or else alone.
                self.size = max(1, len(self._processes))
                if not self._processes:
                    future, call = self._queue.popleft()
                    _settle(future, pickle.loads(_reply_to(call)))
                return
            except Exception as error:  # such as a script that does not guard its `__main__`
                self._queue.popleft()[0].set_exception(error)
                return
        self._running[pipe], call = self._queue.popleft()
        try:
            pipe.send_bytes(call)
        except OSError as error:
            self._fail_worker(pipe, error)

    def _receive(self, pipe: Connection) -> None:
        try:
            reply = pipe.recv()
        except Exception as error:
            self._fail_worker(pipe, error)
        else:
            _settle(self._running.pop(pipe), reply)

    def _fail_worker(self, pipe: Connection, error: Exception) -> None:
        self._processes[pipe].kill()  # One that is already ending keeps its own exit code.
        code = self._remove(pipe)
        if isinstance(error, EOFError | OSError):
            error = ChildProcessError(f"killed by signal {-code}" if code < 0 else f"exit code {code}")
        if future := self._running.pop(pipe, None):
            future.set_exception(error)

    def _remove(self, pipe: Connection) -> int:
        pipe.close()
        process = self._processes.pop(pipe)
        process.join()
        return process.exitcode or 0

    def _start_worker(self) -> Connection:
        # Forking saves each worker its start-up, but is only safe while there is one thread.
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
        ours, theirs = multiprocessing.Pipe()
        inherited = [ours, *self._processes] if can_fork else []
        process = context.Process(target=_serve, args=(theirs, inherited), daemon=True)
        with _ctrl_c_deferred(), theirs:
            process.start()
            self._processes[ours] = process
        return ours


def _most_workers() -> int:
    """Half of `ulimit -n` is left for the evidence and the outputs."""
    if sys.platform == "win32":
        return limits.PROCESSES
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    fitting = limits.PROCESSES if files == resource.RLIM_INFINITY else files // 2 // _FILES_PER_WORKER
    return max(1, min(fitting, limits.PROCESSES))


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """Python drops a `KeyboardInterrupt` that is raised in the hooks around a fork."""
    if sys.platform == "win32":
        yield
        return
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [])
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _serve(pipe: Connection, parents_ends: list[Connection]) -> None:
    """A worker's main loop. It leaves Ctrl-C to the parent, and ends when its pipe does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # how Python ends us if the pool is never closed
    gc.freeze()  # Collecting would copy the pages that are shared with the parent.
    for end in parents_ends:  # While these are open here, the parent's death would go unseen.
        end.close()
    try:
        for call in iter(pipe.recv_bytes, _STOP):
            pipe.send_bytes(_reply_to(call))
    except Exception:
        os._exit(1)  # The parent reports it, if it is still there.


def _reply_to(call: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(call)
        return pickle.dumps(function(*arguments))
    except Exception as error:
        return pickle.dumps(error)


def _settle(future: Future[Any], reply: Any) -> None:
    if isinstance(reply, Exception):
        future.set_exception(reply)
    else:
        future.set_result(reply)
