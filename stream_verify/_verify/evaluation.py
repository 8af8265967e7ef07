"""Verify one evaluation file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import NamedTuple

from stream_verify._meter.meter import WORTH_A_THREAD
from stream_verify._model import kinds
from stream_verify._model.facts import Facts, RunFacts
from stream_verify._model.findings import MISSING, Findings
from stream_verify._readers.json_file import Sieving, sieving
from stream_verify._readers.values import decode_head
from stream_verify._rules.case import CaseStream
from stream_verify._rules.evaluation import SELECTION, Evaluation, check_evaluation
from stream_verify._rules.identity import DIGESTS, Identity
from stream_verify._sources.interface import File
from stream_verify._sources.inventory import Listed
from stream_verify._verify.run import Run, reporting

_BYTES_AT_ONCE = 2 * WORTH_A_THREAD


class _Streamed(NamedTuple):
    file: File
    cases: CaseStream
    head: bytes


def verify_evaluation(run: Run, report: File, findings: Findings) -> Facts | None:
    read: list[tuple[Evaluation, Findings]] = []
    read_evaluations(run, [Listed(report, findings)], lambda *pair: read.append(pair))
    ((evaluation, own_findings),) = read
    findings.absorb(own_findings)
    return None if findings.error_count else Facts(kinds.EVALUATION, (facts_of(evaluation),))


def read_evaluations(
    run: Run, listed: Sequence[Listed], take: Callable[[Evaluation, Findings], None]
) -> None:
    """Hand each to `take`, in order, with findings of its own. Other threads only read, hash and sieve."""
    with ExitStack() as open_files:
        begun = {
            file.path: open_files.enter_context(sieving(run.meter, file, SELECTION))
            for file, _ in listed
            if file
        }
        stream = partial(_stream, run, begun)
        largest = max((file.entry.size for file, _ in listed if file), default=0)
        if largest > WORTH_A_THREAD:
            for item in listed:
                _share_out(run, list(begun.values()))
                take(*_conclude(run, *stream(item)))
            return
        # One step for several files, then the next, so that its code is still in the CPU's cache.
        count = _BYTES_AT_ONCE // (largest or 1)
        for start in range(0, len(listed), count):
            for each in islice(begun.values(), count):
                each.read_ahead()
            streamed = list(map(stream, listed[start : start + count]))
            for evaluation, findings in [_conclude(run, *each) for each in streamed]:
                take(evaluation, findings)


def _share_out(run: Run, waiting: list[Sieving]) -> None:
    if waiting and run.files_are_large():
        waiting[0].take_over()
        for later in waiting[1 : 1 + run.crew.helper_count]:
            later.read_ahead_on(run.crew)


def _stream(run: Run, begun: dict[str, Sieving], listed: Listed) -> tuple[_Streamed | None, Findings]:
    file = listed.file
    if file is None:
        return None, listed.findings
    findings = listed.findings.about(file.path)
    with reporting(findings), run.guessing(file, kinds.EVALUATION):
        pay_for_check_names = partial(run.allowance.pay_for_check_names, file.path)
        cases = CaseStream(findings.about(file.path), file.entry.size, pay_for_check_names)
        return _Streamed(file, cases, run.finish(begun.pop(file.path), file, cases.take)), findings
    return None, findings


def _conclude(run: Run, streamed: _Streamed | None, findings: Findings) -> tuple[Evaluation, Findings]:
    if streamed:
        file, cases, text = streamed
        with reporting(findings), run.guessing(file, kinds.EVALUATION):
            head = decode_head(text, file.path)
            run.check_guess(head, file, kinds.EVALUATION)
            return check_evaluation(head, cases, findings), findings
    return Evaluation(findings.file, Identity()), findings


def facts_of(evaluation: Evaluation) -> RunFacts:
    assert evaluation.tally is not None
    flags = evaluation.flags
    return RunFacts(
        valid=flags["valid"],
        resolved=flags["resolved"],
        score=None if evaluation.score is MISSING else evaluation.score,
        case_count=evaluation.tally.cases,
        distinct_assessed_attempts=int(flags["valid"]),
        unpassed_checks=evaluation.tally.unpassed,
        **evaluation.identity.pick(*DIGESTS),
    )
