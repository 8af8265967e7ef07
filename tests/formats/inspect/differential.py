"""Logs that real Inspect writes must verify with its values, and fail after one change.

tox -e inspect -- COUNT [--folder DIR]
"""

import argparse
import math
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.formats.inspect.logs import check_file, header_of

NEVER_CHECKED = ("custom_n", "bootstrap_stderr")
# The task's errors and unscored samples cause these. Any other warning would be a false alarm.
EXPECTED_WARNINGS = {"METRIC_NOT_CHECKED", "SAMPLES_ERRORED", "SAMPLES_UNSCORED"}
EXPECTED_ERRORS = {"METRIC_MISMATCH", "METRIC_UNEXPLAINED", "REDUCTION_MISMATCH", "CLAIM_MISMATCH"}


def faults_of_honest(path, tally):
    checked = check_file(path)
    if checked.run is None or not set(checked.warnings) <= EXPECTED_WARNINGS:
        yield f"{checked.errors + checked.warnings}: {checked.findings[0].message}"
        return
    rows = header_of(path)["results"]["scores"]
    entries = [(row, entry) for row in rows for entry in row["metrics"].values()]
    for (row, entry), metric in zip(entries, checked.run.metrics, strict=True):
        tally[f"metrics: {metric.status}"] += 1
        theirs, ours = entry["value"], metric.recomputed
        if ours is None:
            may_be_unchecked = entry["name"] in NEVER_CHECKED or row.get("reducer") == "custom_last"
            if not may_be_unchecked and row["scored_samples"]:
                yield f"{metric.name} was not checked: {metric.reason}"
        elif not (math.isclose(theirs, ours, abs_tol=1e-12) or (math.isnan(theirs) and math.isnan(ours))):
            yield f"{metric.name} is {ours}, not {theirs}"


def faults_of_changed(path, tally):
    checked = check_file(path)
    tally[f"changed: {path.stem.partition('-')[2]}"] += 1
    if checked.run or not checked.errors or not set(checked.errors) <= EXPECTED_ERRORS:
        yield f"gave {checked.errors}"


def compare(count, folder):
    """Logs that are in `folder` already are not written again."""
    faults, tally = [], Counter()
    for number in range(count):
        if not any(folder.glob(f"{number}-*")):
            from tests.formats.inspect.producer import write_logs

            write_logs(number, folder)
        (honest,), (changed,) = folder.glob(f"{number}.*"), folder.glob(f"{number}-*")
        for scanner, is_portable in (("native", "0"), ("portable", "1")):
            os.environ["STREAM_VERIFY_PORTABLE"] = is_portable
            faults += (f"{honest.name}, {scanner}: {fault}" for fault in faults_of_honest(honest, tally))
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
