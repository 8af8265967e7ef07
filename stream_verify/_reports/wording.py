"""The sentences that every report shares."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence

from stream_verify._core.findings import Finding, one_line
from stream_verify._core.records import CaseName, FailedCase, Run
from stream_verify._core.result import Gate, Result
from stream_verify._core.runs import AGREES
from stream_verify._core.text import count_of, printable, quote, shorten

INVALID = "an error of its environment, or it did not finish"
_PLAIN_NAME = re.compile(r"\w[\w./,:@+-]{0,199}")


def status_of(exit_code: int) -> str:
    return "FAIL" if exit_code else "PASS"


def headline(result: Result) -> str:
    """Why the result is a PASS or a FAIL. It says nothing else about the run."""
    if result.evidence is None:
        from stream_verify._reports.codes import CODES

        headlines = {CODES[each.code].headline for each in result.findings if each.severity == "error"}
        return headlines.pop() if len(headlines) == 1 else CODES["CLAIM_MISMATCH"].headline
    agreement = f"the {result.evidence.kind} records agree"
    if result.exit_code == 2:
        return f"your conditions cannot judge a run that is not valid, though {agreement}"
    if result.exit_code == 1:
        return f"{conditions_met(result.gates)}, though {agreement}"
    parts = [f"verified {result.evidence.kind}: the records agree"]
    if metrics := [metric for run in result.runs for metric in run.metrics]:
        recomputed = sum(metric.status == AGREES for metric in metrics)
        parts.append(f"{recomputed:,} of {count_of(len(metrics), 'metric')} recomputed")
    return "; ".join([*parts, conditions_met(result.gates)])


def conditions_met(gates: Sequence[Gate]) -> str:
    if not gates:
        return "you set no condition on the outcome"
    unmet = sum(not gate.met for gate in gates)
    return f"{unmet or len(gates):,} of {count_of(len(gates), 'condition')} {'unmet' if unmet else 'met'}"


def is_benchmark(runs: Sequence[Run]) -> bool:
    """Whether these runs are judged by their metrics, and not by whether every case passed."""
    return any(run.metrics for run in runs)


def outcome(result: Result) -> str:
    """How verified evidence says that the run went. It can hold names from the evidence."""
    assert result.evidence is not None
    if not result.evidence.records_valid:
        summary = f"NOT VALID ({INVALID})"
    elif is_benchmark(result.runs):
        summary = _benchmark_outcome([run for run in result.runs if run.members is None], result.case_noun)
    elif all(run.cases_passed is None for run in result.runs):
        summary = "its cases neither pass nor fail" if any(run.cases for run in result.runs) else "no cases"
    else:
        summary = "every case passed" if result.evidence.fully_resolved else "not every case passed"
    return "; ".join([summary, *result.evidence.remarks])


def _benchmark_outcome(runs: list[Run], noun: str) -> str:
    models = dict.fromkeys(run.candidate for run in runs if run.candidate)
    who = f"model {names(models)}" if len(models) == 1 else count_of(len(models), "model")
    cases = count_of(sum(run.cases for run in runs), noun)
    if len(runs) == 1 and runs[0].score is not None:
        summary = f"{who} scored {number(runs[0].score)} ({name(runs[0].score_metric)}) on {cases}"
    else:
        summary = f"{who}, {count_of(len(runs), 'run')}, {cases}"
    unscored, planned = sum(run.unscored for run in runs), sum(run.planned for run in runs)
    return summary + (
        f"; {unscored:,} of {count_of(planned, 'planned attempt')} UNSCORED" if unscored else ""
    )


def name(text: object) -> str:
    """A name from evidence. It is quoted unless it is plain, so that it cannot start a CI command."""
    return str(text) if _PLAIN_NAME.fullmatch(str(text)) else quote(str(text))


def names(texts: Iterable[object]) -> str:
    return shorten(", ".join(map(name, texts)))


def number(value: float | None) -> str:
    return "none" if value is None else f"{value:.8g}"


def case_text(text: str | None) -> str:
    """A question, a target or an answer, which is already cut short."""
    return "" if text is None else printable(json.dumps(text, ensure_ascii=False))


def case_name(case: CaseName | FailedCase) -> str:
    return name(case.case_id) + ("" if case.seed is None else f" (seed {shorten(str(case.seed))})")


def pin_or_gate_name(condition: str, job: str | None) -> str:
    return condition + (f" ({name(job)})" if job else "")


def gate_name(gate: Gate) -> str:
    return pin_or_gate_name(gate.name, gate.job)


def gate_values(gate: Gate) -> str:
    required, observed = (json.dumps(each, ensure_ascii=False) for each in (gate.required, gate.observed))
    if gate.name == "job_present" and not gate.met:
        return "the policy has a section for this run, and the evidence has no run of that name"
    if gate.name == "require_no_significant_drop":  # Its numbers are chances, which read as scores if bare.
        test = "" if gate.observed is None else f" (adjusted p {observed}, alpha {required})"
        return printable((gate.reason or "no metric is worse beyond chance") + test)
    if gate.reason and (gate.observed is None or gate.observed is False):
        return printable(f"required {required}, but {gate.reason}")
    return printable(
        f"required {required}, observed {observed}" + (f": {gate.reason}" if gate.reason else "")
    )


def gate_cases(gate: Gate) -> str:
    return f"cases: {', '.join(map(case_name, gate.cases))}" if gate.cases else ""


def gate_line(gate: Gate) -> str:
    return "; ".join(filter(None, (gate_values(gate), gate_cases(gate))))


def pins_held(result: Result) -> str:
    """So that a pin which was forgotten does not look like one that held."""
    return ", ".join(dict.fromkeys(expectation.name for expectation in result.expectations))


def repeats(finding: Finding) -> str:
    return f" ({finding.count:,} times)" if finding.count > 1 else ""


def omitted(result: Result) -> str:
    count = result.findings_omitted
    return f"{count_of(count, 'more finding')} not shown; raise --max-findings" if count else ""


def causes(result: Result) -> dict[str, str]:
    """Why the exit code is not 0: one line for each finding code or condition."""
    found: dict[str, str] = {}
    for finding in result.findings:
        if finding.severity == "error":
            found.setdefault(finding.code, one_line(finding))
    for gate in result.gates:
        if not gate.met:
            found.setdefault(gate.name, (f"{name(gate.job)}: " if gate.job else "") + gate_line(gate))
    if result.exit_code == 2 and result.verified:
        found = {"records_valid": f"conditions cannot judge a run that is not valid ({INVALID})", **found}
    return found
