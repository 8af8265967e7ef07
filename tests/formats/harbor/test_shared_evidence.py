"""Jobs that real Harbor wrote, in many releases, against the figures that are known for them."""

import json

import pytest

from stream_verify import verify
from tests.evidence import SHARED, needs_shared
from tests.formats.harbor.jobs import codes

pytestmark = needs_shared
JOBS = SHARED.resolve() / "harbor"
EXPECTED = json.loads((JOBS / "expected.json").read_text()) if JOBS.is_dir() else {}
RULES = {
    "JOB_FILE_UNREADABLE": "H2",
    "TRIAL_REKEYED": "H5",
    "METRICS_EMPTY": "H7",
    "METRIC_NOT_CHECKED": "H7",
    "JOB_UNFINISHED": "H13",
    "TRIALS_UNSCORED": "H14",
    "TRIALS_FOREIGN": "H15",
    "TRIALS_UNPLANNED": "H16",
    "CONFIGS_DIFFER": "H17",
    "CANDIDATE_UNCLEAR": "H18",
    "LIMITS_CHANGED": "H19",
    "TRIALS_REPEATED": "H20",
}
# These jobs have a rewarded trial by an agent that writes no trajectory, or were published without them.
WITHOUT_TRAJECTORIES = ("matrix", "runme")


@pytest.mark.parametrize("name", EXPECTED)
def test_a_job(name):
    expected, result = EXPECTED[name], verify(JOBS / name, allow_unchecked=True)
    is_unchecked, warnings = expected["verdict"] == "not checked", set(codes(result, "warning"))
    assert result.verified, result.findings
    assert verify(JOBS / name).verified == (not is_unchecked and "H15" not in expected["warnings"])
    assert ("NOTHING_CHECKED" in warnings) == is_unchecked
    assert ("TRAJECTORY_MISSING" in warnings) == any(word in name for word in WITHOUT_TRAJECTORIES)
    others = warnings - {"NOTHING_CHECKED", "TRAJECTORY_MISSING"}
    assert {RULES[code] for code in others} == set(expected["warnings"])

    runs = {run.name: run for run in result.runs if not is_unchecked}
    assert runs.keys() == expected["runs"].keys()
    for key, figures in expected["runs"].items():
        assert (runs[key].score, runs[key].cases) == (pytest.approx(figures["mean"]), figures["tasks"])
        assert runs[key].scores_checked == figures["scored"]
