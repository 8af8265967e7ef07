"""Read several evaluations, and judge them in turn. Other threads only read, hash and sieve."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from stream_verify._meter.meter import WORTH_A_THREAD
from stream_verify._model import kinds
from stream_verify._model.findings import Findings
from stream_verify._readers.json_file import Sieving, sieving
from stream_verify._readers.values import decode_head
from stream_verify._rules.case import CaseStream
from stream_verify._rules.evaluation import SELECTION, Evaluation, check_evaluation
from stream_verify._rules.identity import Identity
from stream_verify._sources.interface import File
from stream_verify._sources.inventory import Listed
from stream_verify._verify.run import Run, reporting

_BYTES_AT_ONCE = 2 * WORTH_A_THREAD

Take = Callable[[Evaluation, Findings], None]


class _Streamed(NamedTuple):
    file: File
    cases: CaseStream
    head: bytes


def read_evaluations(run: Run, listed: Sequence[Listed], take: Take) -> None:
    """Hand each to `take`, in order, with findings of its own."""
    files = [file for file, _ in listed if file]
    largest = max((file.entry.size for file in files), default=0)
    with ExitStack() as open_files:
        waiting = {file.path: open_files.enter_context(sieving(run.meter, file, SELECTION)) for file in files}
        if largest > WORTH_A_THREAD:
            for item in listed:
                _share_out(run, list(waiting.values()))
                take(*_conclude(run, *_stream(run, waiting, item)))
        else:
            count = _BYTES_AT_ONCE // (largest or 1)
            for start in range(0, len(listed), count):
                _read_together(run, waiting, listed[start : start + count], take)


def _read_together(run: Run, waiting: dict[str, Sieving], listed: Sequence[Listed], take: Take) -> None:
    """One step for several small files, then the next, so that its code is still in the CPU's cache."""
    for file, _ in listed:
        if file:
            waiting[file.path].read_ahead()
    streamed = [_stream(run, waiting, item) for item in listed]
    for evaluation, findings in [_conclude(run, *each) for each in streamed]:
        take(evaluation, findings)


def _share_out(run: Run, waiting: list[Sieving]) -> None:
    """This thread takes the next file, and spare ones start on those after it."""
    if waiting and run.files_are_large():
        waiting[0].take_over()
        for later in waiting[1 : 1 + run.crew.helper_count]:
            later.read_ahead_on(run.crew)


def _stream(run: Run, waiting: dict[str, Sieving], listed: Listed) -> tuple[_Streamed | None, Findings]:
    file = listed.file
    if file is None:
        return None, listed.findings
    findings = listed.findings.about(file.path)
    with reporting(findings), run.guessing(file, kinds.EVALUATION):
        pay_for_outcomes = partial(run.allowance.pay_for_outcomes, file.path)
        pay_for_check_names = partial(run.allowance.pay_for_check_names, file.path)
        cases = CaseStream(findings.about(file.path), file.entry.size, pay_for_outcomes, pay_for_check_names)
        return _Streamed(file, cases, run.finish(waiting.pop(file.path), file, cases.take)), findings
    return None, findings


def _conclude(run: Run, streamed: _Streamed | None, findings: Findings) -> tuple[Evaluation, Findings]:
    if streamed:
        file, cases, text = streamed
        with reporting(findings), run.guessing(file, kinds.EVALUATION):
            head = decode_head(text, file.path)
            run.check_guess(head, file, kinds.EVALUATION)
            return check_evaluation(head, cases, findings), findings
    return Evaluation(findings.file, Identity()), findings
