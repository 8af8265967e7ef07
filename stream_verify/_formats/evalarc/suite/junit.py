"""What junit.xml must say. A pointer into it names elements, their indexes and `@attributes`."""

from __future__ import annotations

import json
import math
import re
from functools import reduce
from operator import add
from typing import Any

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.text import Pointer
from stream_verify._formats.evalarc.suite.jobs import Job
from stream_verify._formats.evalarc.suite.summary import observed, totals_of
from stream_verify._scan.xml_file import Element

_FORBIDDEN_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def check_junit(root: Element, name: str, jobs: list[Job], durations: list[Any], findings: Findings) -> None:
    """E52: The report has one test case for each job, and says of it what the records do."""
    cases = [_testcase(job, duration) for job, duration in zip(jobs, durations, strict=True)]
    totals = totals_of(jobs)
    invalid, accepted = totals["invalid_jobs"], totals["accepted_jobs"]
    attributes = {
        "name": _as_xml(name),
        "tests": str(len(jobs)),
        "failures": UNKNOWN if invalid is UNKNOWN else str(len(jobs) - accepted - invalid),
        "errors": UNKNOWN if invalid is UNKNOWN else str(invalid),
        "skipped": "0",
        "time": _total_time(durations, root, cases),
    }
    expected = Element("testsuites", attributes, "", [Element("testsuite", attributes, "", cases)])
    _compare(root, expected, ("testsuites",), findings)


def _testcase(job: Job, duration: Any) -> Element:
    attributes = {
        "classname": f"evalarc.{job.config['task']}",
        "name": job.config["id"],
        "time": UNKNOWN if duration is UNKNOWN else f"{duration:.6f}",
    }
    if job.decision is UNKNOWN:
        return Element("testcase", attributes, "", UNKNOWN)
    children = []
    if not job.decision["accepted"]:
        tag, cause = (
            ("failure", "AcceptanceGate") if job.decision["valid"] else ("error", "EnvironmentFailure")
        )
        reasons = _as_xml("\n".join(job.decision["reasons"]))
        children.append(Element(tag, {"type": cause, "message": reasons}, reasons, []))
    details = {
        "fully_resolved": job.totals["all_attempts_resolved"],
        "observed": observed(job),
        "gate": job.config["gate"],
        "evidence": f"jobs/{job.config['id']}/index.html",
    }
    return Element(
        "testcase", attributes, "", [*children, Element("system-out", {}, json.dumps(details), [])]
    )


def _total_time(durations: list[Any], root: Element, cases: list[Element]) -> Any:
    if UNKNOWN in durations:
        return UNKNOWN
    recorded_times = [case.attributes.get("time") for suite in root.children for case in suite.children]
    if recorded_times != [case.attributes["time"] for case in cases]:
        return UNKNOWN  # That difference is reported where it is.
    plain = f"{float(reduce(add, map(float, durations))):.6f}"
    compensated = f"{_compensated_sum(durations):.6f}"
    return compensated if root.attributes.get("time") == compensated else plain


def _compensated_sum(values: list[float]) -> float:
    """What `sum` gives from Python 3.12 on: Neumaier's method, which `fsum` can differ from."""
    total = error = 0.0
    for value in map(float, values):
        following = total + value
        error += (total - following) + value if total >= value else (value - following) + total
        total = following
    return total + error if math.isfinite(error) else total


def _as_xml(text: str) -> str:
    return text if text.isprintable() else re.sub(_FORBIDDEN_IN_XML, "\ufffd", text)


def _compare(found: Element, expected: Element, path: Pointer, findings: Findings) -> None:
    def mismatch(place: Pointer, what: str, recorded: Any, wanted: Any) -> None:
        if wanted is not UNKNOWN and recorded != wanted:
            message = f"{what} does not follow from the records"
            findings.error(
                "JUNIT_MISMATCH", place, message, recorded=recorded, expected=wanted, line=found.line
            )

    if found.tag != expected.tag:
        mismatch(path, "the element", found.tag, expected.tag)
        return
    for name in expected.attributes | found.attributes:
        mismatch(
            (*path, f"@{name}"),
            "the attribute",
            found.attributes.get(name, MISSING),
            expected.attributes.get(name, MISSING),
        )
    mismatch(
        path,
        "the text",
        *_from_first_difference(found.text.strip() if expected.children else found.text, expected.text),
    )
    if expected.children is UNKNOWN:
        return
    tags, expected_tags = ([child.tag for child in element.children] for element in (found, expected))
    if tags != expected_tags:
        mismatch(path, "the list of elements inside", tags, expected_tags)
        return
    for index, (child, expected_child) in enumerate(zip(found.children, expected.children, strict=True)):
        step = (child.tag, index) if child.tag == "testcase" else (child.tag,)
        _compare(child, expected_child, (*path, *step), findings)


def _from_first_difference(recorded: str, expected: str) -> tuple[str, str]:
    """Findings cut long values short, which would hide a difference near the end."""
    same = next(
        (i for i, pair in enumerate(zip(recorded, expected, strict=False)) if pair[0] != pair[1]), None
    )
    start = (min(len(recorded), len(expected)) if same is None else same) - 60
    return (recorded, expected) if start < 60 else (f"...{recorded[start:]}", f"...{expected[start:]}")
