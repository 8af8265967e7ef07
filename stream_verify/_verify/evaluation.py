"""Verify one evaluation file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import starmap
from typing import NamedTuple

from stream_verify._meter.meter import WORTH_A_THREAD
from stream_verify._model import kinds
from stream_verify._model.facts import Facts, RunFacts
from stream_verify._model.findings import MISSING, Findings
from stream_verify._readers.json_file import Replay, sieve_ahead, sieve_file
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
    ((evaluation, own_findings),) = read_evaluations(run, [Listed(report, findings)])
    findings.absorb(own_findings)
    return None if findings.error_count else Facts(kinds.EVALUATION, (facts_of(evaluation),))


def read_evaluations(run: Run, listed: Sequence[Listed]) -> Iterator[tuple[Evaluation, Findings]]:
    """In order, each with findings of its own."""
    stream, conclude = partial(_stream, run), partial(_conclude, run)
    largest = max((file.entry.size for file, _ in listed if file), default=0)
    if largest > WORTH_A_THREAD:
        # Concluding needs the GIL, and much memory, which another thread's allocator would keep.
        yield from starmap(conclude, run.map(stream, listed))
        return
    # One step for several files, then the next, so that its code is still in the CPU's cache.
    count = _BYTES_AT_ONCE // (largest or 1)
    for start in range(0, len(listed), count):
        batch = listed[start : start + count]
        sieved = [file and sieve_ahead(run.meter, file, SELECTION) for file, _ in batch]
        yield from list(starmap(conclude, list(map(stream, batch, sieved))))


def _stream(run: Run, listed: Listed, sieved: Replay | None = None) -> tuple[_Streamed | None, Findings]:
    file = listed.file
    if file is None:
        return None, listed.findings
    findings = listed.findings.about(file.path)
    sieve = sieved or partial(sieve_file, run.meter, file, SELECTION)
    with reporting(findings), run.guessing(file, kinds.EVALUATION), run.tab(file) as tab:
        cases = CaseStream(findings.about(file.path), file.entry.size, tab.charge_for_check_names)
        head = sieve(tab.charging(cases.take))
        tab.charge_for_head(head)
        return _Streamed(file, cases, head), findings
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
