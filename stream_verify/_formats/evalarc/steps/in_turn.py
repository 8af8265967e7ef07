"""Read several evaluations, and judge them in turn. Other threads only read, hash and sieve."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from stream_verify._core.findings import Findings
from stream_verify._formats.evalarc import kinds
from stream_verify._formats.evalarc.case import CaseStream
from stream_verify._formats.evalarc.evaluation import SELECTION, Evaluation, check_evaluation
from stream_verify._formats.evalarc.identity import Identity
from stream_verify._formats.evalarc.inventory import Listed
from stream_verify._formats.evalarc.steps.run import Run, reporting
from stream_verify._io.interface import File
from stream_verify._scan.json_file import Sieving, sieving
from stream_verify._scan.values import decode_head

Take = Callable[[Evaluation, Findings], None]


class _Streamed(NamedTuple):
    file: File
    cases: CaseStream
    head: bytes


def read_evaluations(run: Run, listed: Sequence[Listed], take: Take) -> None:
    """Hand each to `take`, in order, with findings of its own."""
    files = [file for file, _ in listed if file]
    with ExitStack() as open_files:
        waiting = {
            file.path: open_files.enter_context(sieving(run.reader, file, SELECTION)) for file in files
        }
        for item in listed:
            take(*_conclude(run, *_stream(run, waiting, item)))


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
