import pytest

from stream_verify._core import limits
from stream_verify._core.findings import Findings, finding_from_json, make_finding, one_line
from stream_verify._core.urls import hide_credentials, hide_secrets


def test_only_a_warning_that_repeats_is_merged():
    findings = Findings("a.json")
    for row in range(3):
        findings.warn("ODD", ("cases", row), "is odd")
    findings.warn("ODD", ("cases", 0), "is odd in another way")
    findings.warn("ODD", ("other",), "is odd")
    findings.warn("ODD", ("cases", 0), "is odd", file="b.json")
    assert ([each.count for each in findings.remarks], findings.warning_count) == ([3, 1, 1, 1], 6)


def test_many_warnings_of_one_code_are_counted_and_hide_no_other():
    findings, count = Findings(keep=3), limits.WARNINGS_OF_ONE_CODE + 5
    for number in range(count):
        findings.warn("MANY", (), f"number {number}")
    findings.warn("ONE", (), "alone")
    shown, omitted = findings.shown()
    assert ([each.code for each in shown], omitted) == (["MANY", "MANY", "ONE"], count - 2)


@pytest.mark.parametrize("value", ["https://me:hunter2@host/", ["https://host/?key=hunter2"]])
def test_a_finding_holds_no_secret_of_a_url(value):
    finding = make_finding("ODD", "a.json", f"has {value}", (str(value),), recorded=value, expected=value)
    assert "hunter2" not in one_line(finding)


@pytest.mark.parametrize("text", ["at https://me:hunt...", "at https://ghp_tok...", "at https://me:a/b..."])
def test_a_url_that_was_cut_inside_its_user_part_is_hidden(text):
    assert hide_secrets(text) == "at https://***..."


@pytest.mark.parametrize("details", [{}, {"recorded": None, "line": 3, "count": 2}, {"expected": [1]}])
def test_a_finding_is_read_back_from_its_json(details):
    finding = make_finding("ODD", "a.json", "is odd", ("a", 1), **details)
    assert finding_from_json(finding.to_dict()) == finding


@pytest.mark.parametrize(
    "message",
    [
        "401: Authorization: Bearer hunter2hunter2",
        "Incorrect API key provided: sk-proj-hunter2hunter2. See the docs",
        "called with {'api_key': 'hunter2hunter2'}",
        "HF_TOKEN=hunter2hunter2 was refused",
        "no access for hf_hunter2hunter2",
    ],
)
def test_an_error_holds_no_key(message):
    assert "hunter2" not in hide_credentials(message)


@pytest.mark.parametrize(
    "message", ["max_tokens=4096 is too many", "Unexpected token: }", "basic checks failed"]
)
def test_other_errors_stay_as_they_are(message):
    assert hide_credentials(message) == message
