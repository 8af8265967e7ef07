import os
import re
import resource
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from large_fixtures.documents import with_totals
from large_fixtures.suites import Job, suite_files
from stream_verify._reports.junit import JunitCase, document_lines
from tests.conftest import COMMAND, process
from tests.evidence import evaluation, handoff

MARKUP = "a\n::error::b\r##[group]\x1b[2J\x07\u202e`<img src=x>|**c**[d](e)@f]]>&%0A,\u2028"


@pytest.fixture
def reports(tmp_path, command):
    def reports(*arguments):
        markdown, junit = tmp_path / "summary.md", tmp_path / "report.xml"
        ran = command(*arguments, "--markdown", markdown, "--junit", junit, "--github", "--jobs=1")
        return ran, markdown.read_text("utf-8"), ElementTree.parse(junit).getroot()

    return reports


@pytest.mark.parametrize("name", ["verify", "batch"])
@pytest.mark.parametrize(
    ("files", "flags", "exit_code"),
    [
        ("suite", [], 0),  # although one of its jobs is rejected
        ({"evaluation.json": evaluation("environment_error") | {"created_at": "?"}}, [], 0),
        ("suite", ["--require-accepted"], 1),
        ({"evaluation.json": evaluation() | {"created_at": "?"}}, ["--strict"], 1),
        ({"evaluation.json": evaluation("environment_error")}, ["--min-cases=1"], 2),
        ({"evaluation.json": "{"}, [], 2),
        ("suite", ["--policy=nowhere.toml"], 2),
    ],
)
def test_each_shows_failure_exactly_when_the_exit_code_is_not_0(save, reports, name, files, flags, exit_code):
    ran, markdown, junit = reports(name, save(files), *flags)
    assert ran.exit_code == exit_code
    assert markdown.startswith("## FAIL" if exit_code else "## PASS")
    failed = junit.findall(".//failure") + junit.findall(".//error")
    assert len(failed) == int(junit.get("failures")) + int(junit.get("errors"))
    assert bool(failed) == ("\n::error " in f"\n{ran.out}") == bool(exit_code)


def test_markdown_has_the_verdict_jobs_gates_and_findings(save, reports):
    files = handoff("suite") | {"jobs/.DS_Store": ""}
    files["suite.json"]["created_at"] = "?"
    _, markdown, _ = reports("verify", save(files), "--min-score=0.9", "--max-findings=1")
    assert re.findall("^### (.*)", markdown, re.MULTILINE) == [
        "Runs",
        "The sender's gates",
        "Failed cases",
        "Your conditions",
        "Findings",
    ]
    assert "| `min_score (strict)` | `required 0.9, observed 0.84375; cases: retry-after-commit " in markdown
    assert re.search(r"Checked on \d{4}-\d\d-\d\d .* with no policy and no pins", markdown)
    assert "does not show who wrote the records" in markdown
    assert "1 more finding not shown" in markdown


def handoffs_with_markup():
    yield {"evaluation.json": evaluation() | {"created_at": MARKUP}}
    yield handoff("suite") | {f"jobs/{MARKUP}": ""}
    files = handoff("comparison")
    yield files | {"comparison.json": files["comparison.json"] | {MARKUP: MARKUP}}
    yield {f"{MARKUP}/evaluation.json": "{"}
    attempt, name = evaluation("failed"), re.sub("[\0-\x1f]", "", MARKUP)
    attempt["dimensions"] = {name: {"weight": 1}}
    for case in attempt["cases"]:
        case["checks"] = {name: case["passed"]}
        case["case_id"], case["error"] = f"{MARKUP}{case['case_id']}", MARKUP
    attempt["task"]["id"] = name
    yield {"evaluation.json": with_totals(attempt)}
    yield suite_files("<b>", [Job("job", [with_totals(attempt)], {"required_dimensions": [name]})])


@pytest.mark.parametrize("files", list(handoffs_with_markup()))
@pytest.mark.parametrize("name", ["verify", "batch"])
def test_text_from_evidence_stays_text(save, reports, name, files):
    ran, markdown, junit = reports(name, save(files), "--strict", "--require-dimension", MARKUP)
    printed = ran.out + ran.err
    assert "<img" in printed
    assert printed.replace("\n", "").isprintable()
    assert "##[" not in printed
    for line in printed.splitlines():
        if line.lstrip().startswith("::"):
            assert re.fullmatch(r"::(error|warning|notice) title=[^:,]+(,(file|line)=[^:,]+)*::.+", line)
            assert "%0A" not in line
    html = MarkdownIt("gfm-like", {"linkify": False}).render(markdown)
    assert "img src=x" in html
    assert not re.search(r"img|@f|\*\*c|href|<strong>c", re.sub("<code>.*?</code>", "", html))
    assert {element.tag for element in junit.iter()} <= {
        *("testsuites", "testsuite", "testcase", "failure", "error", "system-out")
    }


@pytest.mark.parametrize("flag", ["--markdown", "--junit"])
@pytest.mark.parametrize(
    "output",
    [
        "handoff-0/new.txt",
        "handoff-0/jobs/../junit.xml",
        "link/new.txt",
        "policy.toml",
        "hard",
        "receipt.json",
        ".",
    ],
)
def test_no_input_is_ever_written_to(save, tmp_path, command, monkeypatch, flag, output):
    folder = save("suite")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policy.toml").write_text("version = 1\n[suite]")
    (tmp_path / "receipt.json").write_text(command("verify", folder, "--json").out)
    os.link("policy.toml", "hard")
    os.symlink(folder, "link")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    for path in (folder, folder / "suite.json", f"file://{folder}"):
        ran = command("verify", path, "--policy=policy.toml", "--against=receipt.json", flag, output)
        assert (ran.exit_code, "cannot be an output" in ran.err) == (2, True)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_an_output_may_lie_beside_an_archive_or_a_report_of_another_name(save, command):
    folder = save({"run.json": evaluation(), "run.zip": b"PK\5\6" + bytes(18)})
    assert command("verify", folder / "run.json", "--junit", folder / "junit.xml").exit_code == 0
    for path in ("run.zip", "run.zip!/inner"):
        assert "cannot be an output" in command("verify", folder / path, "--junit", folder / "run.zip").err
        assert "cannot be an output" not in command("verify", folder / path, "--junit", folder / "a.xml").err
    with open(folder / "run.json") as stdin:
        assert (
            "cannot be an output" in process("verify", "-", "--junit", folder / "run.json", stdin=stdin).err
        )


def test_an_output_that_cannot_be_written_fails_the_run_and_the_other_says_so(save, tmp_path, command):
    markdown = tmp_path / "summary.md"
    ran = command(
        "verify", save("suite"), "--json", "--markdown", markdown, "--junit", tmp_path / "no/report.xml"
    )
    assert (ran.exit_code, ran.json["findings"][0]["code"]) == (2, "WRITE_FAILED")
    assert markdown.read_text().startswith("## FAIL")


def test_a_disk_that_fills_up_leaves_the_old_file_whole(save, tmp_path):
    folder, markdown = save("suite"), tmp_path / "summary.md"
    markdown.write_text("earlier")
    environment = {name: value for name, value in os.environ.items() if "COVERAGE" not in name}
    ran = process(
        *("verify", folder, "--markdown", markdown),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env=environment | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (ran.exit_code, "WRITE_FAILED" in ran.err) == (2, True)
    assert (markdown.read_text(), sorted(tmp_path.iterdir())) == ("earlier", [folder, markdown])


def test_an_output_may_be_stdout_even_when_that_is_a_file(save, tmp_path):
    with open(tmp_path / "log", "a") as log:
        subprocess.run([*COMMAND, "verify", save("suite"), "--markdown=/dev/stdout"], stdout=log, check=True)
    assert re.findall("PASS.", (tmp_path / "log").read_text()) == ["PASS:", "PASS "]


@pytest.mark.parametrize("name", ["verify", "batch"])
@pytest.mark.parametrize("output", ["junit.xml", "suite.json", "jobs/strict/new.xml"])
def test_the_larger_handoff_around_the_path_is_not_written_to(save, command, name, output):
    folder = save("suite")
    assert "cannot be an output" in command(name, folder / "jobs/reference", "--junit", folder / output).err


@pytest.mark.parametrize("name", ["verify", "batch"])
@pytest.mark.parametrize(
    "flags", [["--min-scor=1"], ["--min-score=abc"], ["--max-findings=0"], ["--output=."]]
)
def test_no_earlier_pass_outlives_wrong_usage(save, reports, name, flags):
    folder = save("suite")
    reports(name, folder)
    ran, markdown, junit = reports(name, folder, *flags)
    assert (ran.exit_code, markdown[:7], junit.get("errors")) == (2, "## FAIL", "1")
    assert ran.out.startswith("::error ")


@pytest.mark.parametrize("name", ["verify", "batch"])
@pytest.mark.parametrize("error", [KeyboardInterrupt, BrokenPipeError, OSError])
def test_no_pass_outlives_a_run_that_ends_badly(save, reports, monkeypatch, name, error):
    def fail(_):
        raise error

    folder = save("suite")
    reports(name, folder)
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout.write", fail)
        ran, markdown, junit = reports(name, folder)
    assert (ran.exit_code > 0, markdown[:7], junit.get("errors")) == (True, "## FAIL", "1")


def test_wrong_usage_touches_no_file_that_is_not_our_report(save, command):
    report = save({"run.json": "{}"}) / "run.json"
    before = report.read_bytes()
    assert (command("verify", "--markdown", report).exit_code, report.read_bytes()) == (2, before)


def test_junit_names_never_repeat(save, tmp_path, reports):
    policy = tmp_path / "policy.toml"
    policy.write_text("version = 1\n[evaluation]\nmin_score = 1.0")
    _, _, junit = reports("verify", save("evaluation"), "--min-score=0.5", "--policy", policy)
    failed = {case.get("name"): case.find("failure") is not None for case in junit.iter("testcase")}
    assert failed == {"records": False, "min_score": False, "min_score #2": True}


def test_a_numbered_junit_name_is_not_one_that_a_sender_chose():
    document = "".join(document_lines([JunitCase(name, 0) for name in ("a", "a #2", "a", "a #3", "a")]))
    names = [case.get("name") for case in ElementTree.fromstring(document).iter("testcase")]
    assert names == ["a", "a #2", "a #3", "a #3 #2", "a #4"]


@pytest.mark.parametrize("flag", ["--help", "-h"])
@pytest.mark.parametrize("name", ["verify", "batch"])
def test_help_writes_nothing(save, reports, name, flag):
    _, markdown, junit = reports(name, save("suite"))
    ran, markdown_after, junit_after = reports(name, flag)
    assert (ran.exit_code, markdown_after, junit_after.attrib) == (0, markdown, junit.attrib)
