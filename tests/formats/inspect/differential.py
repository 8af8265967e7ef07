"""Logs that real Inspect writes must verify with its values, and fail after one change.

tox -e inspect -- COUNT [--folder DIR]
"""

import argparse
import math
import operator
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.formats.inspect.logs import check_file, header_of

# The random tasks cause these. Any other warning would be a false alarm.
EXPECTED_WARNINGS = {
    *("METRIC_NOT_CHECKED", "SAMPLES_ERRORED", "SAMPLES_UNSCORED", "SAMPLES_HIT_LIMIT", "DATASET_LIMITED"),
    *("VALUES_NOT_UNDERSTOOD", "ACCURACY_OUT_OF_RANGE"),
}
# For each change, the errors of which it must give one
EXPECTED_ERRORS = {
    "a_score": {"METRIC_MISMATCH", "METRIC_UNEXPLAINED", "REDUCTION_MISMATCH", "CLAIM_MISMATCH"},
    "a_count": {"CLAIM_MISMATCH", "METRIC_UNEXPLAINED"},
    "a_metric": {"METRIC_MISMATCH", "METRIC_UNEXPLAINED"},
    "scores_and_recompute": {"EVENT_MISMATCH"},
    "the_samples": {"SAMPLES_MISSING"},
    "a_metric_and_its_declaration": {"METRIC_UNEXPLAINED"},
    "an_option": {"OPTIONS_MISMATCH"},
    "a_bootstrap": {"METRIC_UNEXPLAINED"},
}


def is_near(theirs, ours, relative=1e-9):
    return math.isclose(theirs, ours, rel_tol=relative, abs_tol=1e-12) or (theirs != theirs and ours != ours)


def figure_of_cases(values):
    """What `diff` and `table` would make of a metric's values for each case. None where they have no way."""
    if values.sums:
        sums, width = Counter(), values.sums.width
        for start in range(0, len(values.sums.cells), width):
            sums.update(dict(values.sums.terms(values.sums.cells[start : start + width])))
        return values.sums.figure(sums)
    if values.weights:
        return math.fsum(map(operator.mul, values.values, values.weights)) / sum(values.weights)
    return values.aggregate and values.aggregate(values.values)


def faults_of_honest(path, converted, tally):
    checked = check_file(path)
    if checked.errors or not set(checked.warnings) <= EXPECTED_WARNINGS:
        yield f"{checked.errors + checked.warnings}: {checked.findings[0].message}"
        return
    run, other = checked.run, check_file(converted).run
    if run.scores_unchecked or not run.scores_checked:
        yield f"{run.scores_unchecked} scores were not followed back"
    if other is None or (other.question_set, other.settings) != (run.question_set, run.settings):
        yield "its other container has other questions or settings"
    rows = header_of(path)["results"]["scores"]
    # Inspect's figures can count these samples, which are unscored in the run.
    has_void = not {"SAMPLES_ERRORED", "VALUES_NOT_UNDERSTOOD"}.isdisjoint(checked.warnings)
    entries = [(row, entry) for row in rows for entry in row["metrics"].values()]
    for (row, entry), metric in zip(entries, run.metrics, strict=True):
        tally[f"metrics: {metric.status}"] += 1
        theirs, ours = entry["value"], metric.recomputed
        if ours is None:
            may_be_unchecked = entry["name"] == "custom_n" or row.get("reducer") == "custom_last"
            if not may_be_unchecked and row["scored_samples"]:
                yield f"{metric.name} was not checked: {metric.reason}"
        elif not is_near(theirs, ours, 0.14 if entry["name"] == "bootstrap_stderr" else 1e-9):
            yield f"{metric.name} is {ours}, not {theirs}"
        elif has_void and metric.unscored:
            tally["metrics: have unscored samples"] += 1
        elif metric.is_quality and (of_cases := figure_of_cases(metric.values)) is not None:
            tally["metrics: follow from their cases"] += 1
            if not is_near(theirs, of_cases):
                yield f"the cases of {metric.name} give {of_cases}, not {theirs}"


def faults_of_changed(path, tally):
    checked, change = check_file(path), path.stem.partition("-")[2]
    tally[f"changed: {change}"] += 1
    if checked.run or EXPECTED_ERRORS[change].isdisjoint(checked.errors):
        yield f"gave {checked.errors}"


def compare(count, folder):
    """Logs that are in `folder` already are not written again."""
    faults, tally = [], Counter()
    for number in range(count):
        if not any(folder.glob(f"{number}-*")):
            from tests.formats.inspect.producer import write_logs

            write_logs(number, folder)
        (honest,), (converted,), (changed,) = (folder.glob(f"{number}{mark}*") for mark in ".+-")
        for scanner, is_portable in (("native", "0"), ("portable", "1")):
            os.environ["STREAM_VERIFY_PORTABLE"] = is_portable
            faults += (
                f"{honest.name}, {scanner}: {fault}" for fault in faults_of_honest(honest, converted, tally)
            )
            faults += (f"{changed.name}, {scanner}: {fault}" for fault in faults_of_changed(changed, tally))
    print(*faults, f"{count} logs on both scanners, {len(faults)} faults; {dict(tally)}", sep="\n")
    return not faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("count", type=int)
    parser.add_argument("--folder", type=Path, help="keep the logs here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        sys.exit(not compare(options.count, folder))
