"""Real logs, from many releases and from public repositories."""

import pytest

from stream_verify import verify
from tests.evidence import SHARED, codes, needs_shared

LOGS = sorted(path for path in SHARED.resolve().glob("inspect/*/*") if path.suffix in (".eval", ".json"))
ERRORS = {
    "06-custom": {"NOTHING_CHECKED"},
    "07-hidden-reducer-params": {"METRIC_UNEXPLAINED"},
    "11-failed": {"NOTHING_CHECKED"},
    "13-unfinished": {"NOTHING_CHECKED"},
    "14-no-samples": {"NOTHING_CHECKED"},
    "16-edited-stale-header": {"METRIC_MISMATCH", "REDUCTION_MISMATCH"},
    "25-inner-namesake": {"METRIC_UNEXPLAINED"},
    "every_eval_ever-samples-removed": {"NOTHING_CHECKED"},
    "inspect_ai-popularity-unscored": {"NOTHING_CHECKED"},
    "inspect_ai-trimmed": {"CLAIM_MISMATCH", "SAMPLES_MISSING", "METRIC_UNEXPLAINED"},
    "vitals-written-by-r": {"NOTHING_CHECKED"},
}

pytestmark = needs_shared


def test_every_log_is_found():
    assert len(LOGS) == 44
    assert ERRORS.keys() <= {path.stem for path in LOGS}


@pytest.mark.parametrize("path", LOGS, ids=lambda path: path.name)
def test_the_verdict(path, each_scanner):
    result, errors = verify(path), ERRORS.get(path.stem, set())
    assert (set(codes(result)), result.exit_code) == (errors, 2 if errors else 0)
