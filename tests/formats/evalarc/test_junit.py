import re

import pytest

from large_fixtures.documents import with_totals
from large_fixtures.suites import Job, suite_files
from tests.evidence import codes, copied, evaluation, found, handoff, only_error

FILE = "junit.xml"
SUITE = "/testsuites/testsuite"


def edited(old, new):
    files = handoff("suite")
    files[FILE], count = re.subn(old, new, files[FILE], count=1, flags=re.DOTALL)
    assert count
    return files


@pytest.mark.parametrize(
    ("old", "new", "pointer"),
    [
        ('name="Nightly"', 'name="Daily"', "/testsuites/@name"),
        ('tests="3"', 'tests="03"', "/testsuites/@tests"),
        ('(<testsuite .*?)failures="1"', r'\1failures="0"', f"{SUITE}/@failures"),
        ('errors="0"', 'errors="1"', "/testsuites/@errors"),
        (' skipped="0"', "", "/testsuites/@skipped"),
        ('time="', 'time="1', "/testsuites/@time"),
        ('(<testsuite .*?time=")', r"\g<1>1", f"{SUITE}/@time"),
        ("<testsuites ", '<testsuites id="1" ', "/testsuites/@id"),
        ("<testsuites ", '<testsuites xmlns="urn:a" ', "/testsuites"),
        ('classname="evalarc', 'classname="other', f"{SUITE}/testcase/0/@classname"),
        ('name="lenient"', 'name="other"', f"{SUITE}/testcase/1/@name"),
        ('(name="lenient" time=")', r"\g<1>1", f"{SUITE}/testcase/1/@time"),
        ("<failure.*</failure>", "", f"{SUITE}/testcase/2"),
        ("<failure(.*)</failure>", r"<error\1</error>", f"{SUITE}/testcase/2"),
        ("AcceptanceGate", "EnvironmentFailure", f"{SUITE}/testcase/2/failure/@type"),
        ('message="mean', 'message="Mean', f"{SUITE}/testcase/2/failure/@message"),
        ("</failure>", " </failure>", f"{SUITE}/testcase/2/failure"),
        ("reference/index", "other/index", f"{SUITE}/testcase/0/system-out"),
        ("</system-out>", "<b/></system-out>", f"{SUITE}/testcase/0/system-out"),
        ("</system-out>", "</system-out>text", f"{SUITE}/testcase/0"),
        ("<testcase.*?</testcase>", "", SUITE),
    ],
)
@pytest.mark.rule("E52")
def test_one_difference_is_one_finding_with_a_line(check, old, new, pointer):
    result = check(edited(old, new))
    assert found(result) == [("JUNIT_MISMATCH", FILE, pointer)]
    assert result.findings[0].line >= 2


def test_a_difference_at_the_end_of_a_long_text_is_shown(check):
    assert "other/index" in only_error(check(edited("reference/index", "other/index"))).recorded


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('(name="Nightly") (tests="3")', r"\2 \1"),
        ("</testcase>", "\u00a0\u2003</testcase>"),
        ("fully_", "fully<!-- comment -->_<?target instruction?>"),
        ("(<system-out>)(.*?)<", r"\1<![CDATA[\2]]><"),
        ("Nightly", "&#78;ightly"),
        ("utf-8", "iso-8859-1"),
        ("1.0", "1.1"),
        (r"<\?xml.*?>", "\ufeff"),
        ("<testsuites ", '<testsuites xmlns:unused="urn:a" '),
    ],
)
def test_what_does_not_matter(check, old, new):
    assert check(edited(old, new)).ok


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("<testsuites", "<!DOCTYPE testsuites><testsuites", "XML_DOCTYPE"),
        ("<testsuites", '<!DOCTYPE a [<!ENTITY b SYSTEM "suite.toml">]><testsuites', "XML_DOCTYPE"),
        ("<testsuites", "<!-- <!doctype --><testsuites", "XML_DOCTYPE"),
        ("</testcase>", "</case>", "XML_SYNTAX"),
        ("</testsuites>", "</testsuites><testsuites/>", "XML_SYNTAX"),
        ("Nightly", "&undefined;", "XML_SYNTAX"),
        ("</testsuites>", "", "FILE_CUT_OFF"),
        ("^", "\ufeff\ufeff", "ENCODING"),
    ],
)
@pytest.mark.rule("E6")
def test_what_is_refused_before_any_comparison(check, old, new, code):
    assert codes(check(edited(old, new))) == [code]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "latin-1"])
def test_only_utf_8(check, encoding):
    files = edited("<testsuites", "<!-- é --><testsuites")
    assert codes(check(files | {FILE: files[FILE].encode(encoding)})) == ["ENCODING"]


@pytest.mark.parametrize("boundary", [32 * 1024, 1024 * 1024])
def test_an_undefined_entity_at_a_boundary_cannot_start_a_second_document(check, boundary):
    files = handoff("suite")
    files[FILE] = "<a>".ljust(boundary - 3) + "&x;" + files[FILE].partition("\n")[2]
    assert codes(check(files)) == ["XML_SYNTAX"]


@pytest.mark.parametrize(("total", "is_right"), [(0, True), (2, True), (4, False)])
def test_the_total_time_may_be_the_plain_or_the_compensated_sum(check, total, is_right):
    attempts = [evaluation() | {"evaluation_seconds": seconds} for seconds in (1e16, 1.0, 1.0)]
    files = suite_files("Sums", [Job(f"job-{n}", [attempt]) for n, attempt in enumerate(attempts)])
    files[FILE] = re.sub('skipped="0" time="[^"]*', f'skipped="0" time="{10**16 + total}.000000', files[FILE])
    assert check(files).verified is is_right


def test_characters_that_xml_forbids_are_replaced(check):
    attempt = evaluation("failed")
    attempt["dimensions"] = {"a\1b": {"weight": 1}}
    for case in attempt["cases"]:
        case["checks"] = {"a\1b": case["passed"]}
    files = copied(
        suite_files("Odd", [Job("odd", [with_totals(attempt)], {"required_dimensions": ["a\1b"]})])
    )
    assert check(files | {FILE: files[FILE].replace("\1", "\ufffd")}).ok
    assert not check(files | {FILE: files[FILE].replace("\1", "")}).ok


def test_the_compensated_sum_when_the_long_job_comes_later(check):
    attempts = [evaluation() | {"evaluation_seconds": seconds} for seconds in (1.0, 1e16, 1.0)]
    files = suite_files("Sums", [Job(f"job-{n}", [attempt]) for n, attempt in enumerate(attempts)])
    files[FILE] = re.sub('skipped="0" time="[^"]*', f'skipped="0" time="{10**16 + 2}.000000', files[FILE])
    assert check(files).ok


def test_an_invalid_job_is_an_error_and_no_failure(check):
    files = suite_files(
        "Errors", [Job("a", [evaluation("environment_error")]), Job("b", [evaluation("failed")])]
    )
    assert check(files).verified
    files[FILE] = files[FILE].replace('errors="1"', 'errors="0"', 1)
    assert only_error(check(files)).pointer == "/testsuites/@errors"
