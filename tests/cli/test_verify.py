import os
import pty
import re
import signal
import subprocess
import time

import pytest

from stream_verify import verify
from stream_verify._cli import terminal
from stream_verify._reports.codes import CODES
from tests.conftest import COMMAND, process
from tests.evidence import evaluation, handoff


def test_a_suite_gets_both_answers_and_a_table(save, command):
    ran = command("verify", save("suite"))
    first, second, _, _, heading, *rows = ran.out.splitlines()
    assert first == "PASS verified suite: the records agree; you set no condition on the outcome"
    assert second == "Outcome: not every case passed; the sender's gates accepted 2 of 3 jobs"
    assert heading.split() == ["run", "score", "cases", "sender's", "gate"]
    assert " ".join(rows[2].split()) == "strict 0.84375 1 of 4 cases passed all 2 attempts rejected"
    assert "  strict  mean_score: observed 0.84375, requires >= 0.99" in rows
    assert (ran.exit_code, ran.err) == (0, "")


@pytest.mark.parametrize(
    ("files", "flags", "exit_code", "words"),
    [
        ("comparison", [], 0, "Outcome: not every case passed; there are regressions"),
        ("evaluation", ["--min-score=1"], 1, "unmet min_score: required 1.0, observed 0.9375"),
        (
            {"evaluation.json": evaluation()},
            ["--require-resolved"],
            0,
            "1 of 1 condition met\nOutcome: every case passed",
        ),
        ({"evaluation.json": evaluation("environment_error")}, ["--strict"], 2, "\nOutcome: NOT VALID"),
    ],
)
def test_the_words_for_a_verified_run(save, command, files, flags, exit_code, words):
    ran = command("verify", save(files), *flags)
    assert (ran.exit_code, ran.out[:4]) == (exit_code, "FAIL" if exit_code else "PASS")
    assert words in ran.out


def test_a_failure_shows_file_place_both_values_and_what_to_do(save, command):
    files = handoff("suite")
    files["suite.json"] |= {"accepted_jobs": 3, "total_jobs": 9}
    ran = command("verify", save(files), "--max-findings=1")
    assert (ran.exit_code, ran.out) == (2, "")
    for words in (
        "FAIL not verified",
        "suite.json /accepted_jobs",
        "recorded 3, expected 2",
        "What to do",
        "1 more",
    ):
        assert words in ran.err


def test_json_is_the_librarys_result(save):
    folder = save("suite")
    ran = process("verify", folder, "--json", "--require-accepted")
    assert (ran.exit_code, ran.json, ran.err) == (1, verify(folder, require_accepted=True).to_dict(), "")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["check", "."],
        ["verify"],
        ["verify", "nowhere"],
        *(
            ["verify", "examples/suite", *flags]
            for flags in (
                ["--jobs=0"],
                ["--max-findings=x"],
                ["--min-score=nan"],
                ["--min-score=0", "--min-score=1"],
                ["--expect-kind="],
                ["--policy="],
                ["--against="],
                ["--markdown="],
                ["--require"],
            )
        ),
    ],
)
def test_wrong_usage_is_exit_2_and_still_one_object(command, arguments):
    plain, as_json = command(*arguments), command(*arguments, "--json")
    assert (plain.exit_code, plain.out) == (2, "")
    assert "error " in plain.err
    assert (as_json.exit_code, as_json.json["verified"], as_json.json["exit_code"]) == (2, False, 2)
    assert as_json.json["findings"][0]["code"] in ("USAGE", "FILE_MISSING")


def test_help_has_the_main_flags_first(command):
    text = command("verify", "--help").out
    order = [
        "PATH",
        "good enough",
        "--min-score",
        "you expected",
        "--against",
        "--json  ",
        "--junit",
        "--jobs",
    ]
    assert sorted(order, key=text.index) == order


def test_version_names_the_scanner():
    assert process("--version", env=os.environ | {"STREAM_VERIFY_PORTABLE": "1"}).out.endswith(
        "scanner: portable\n"
    )


def test_explain(command):
    assert CODES["LFS_POINTER"].advice in command("explain", "lfs_pointer").out
    ran = command("explain", "LFS_POINT")
    assert ran.exit_code == 2
    assert 'nearest is "LFS_POINTER"' in ran.err


def test_a_c_locale_and_an_ascii_terminal(save, tmp_path):
    document = evaluation() | {"created_at": "hier à midi"}
    folder = save({"evaluation.json": document}).rename(tmp_path / "données")
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    ran = process("verify", folder, env=os.environ | plain)
    assert (ran.exit_code, ran.err) == (0, "")
    assert r"hier \xe0 midi" in ran.out


def test_a_closed_pipe_ends_quietly(save):
    reader, writer = os.pipe()
    os.close(reader)
    for name in ("verify", "batch"):
        done = subprocess.run(
            [*COMMAND, name, save("suite"), "--json"], stdout=writer, stderr=subprocess.PIPE
        )
        assert (done.returncode, done.stderr) == (141, b"")
    os.close(writer)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["verify", "batch"])
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_result_that_cannot_be_printed_is_no_pass_and_no_fault_of_the_evidence(save, tmp_path, name, flags):
    command = [*COMMAND, name, save("suite"), *flags, "--markdown", tmp_path / "summary.md"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    markdown = (tmp_path / "summary.md").read_text()
    assert (done.returncode, markdown[:7]) == (2, "## FAIL")
    assert re.search(r"WRITE_FAILED:? standard output\W+cannot be written: No space left", done.stderr)
    assert "READ_FAILED" not in done.stderr + markdown


@pytest.mark.parametrize("flags", [[], ["--stric", "record.json"], ["--self-test"]])
def test_sealed_answers_wrong_usage_in_its_own_schema(command, flags):
    ran, usual = command("sealed", "--json", *flags), command("sealed", "--json", "nowhere.json").json
    assert (ran.json["schema_version"], list(ran.json)) == ("stream-verify.sealed.v1", list(usual))
    assert (ran.exit_code, ran.json["exit_code"], ran.json["findings"][0]["code"]) == (2, 2, "USAGE")


def test_ctrl_c_ends_quietly():
    with subprocess.Popen([*COMMAND, "verify", "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdin.write(b" " * 1_000_000)  # returns once the command is reading
        child.send_signal(signal.SIGINT)
        assert (child.communicate()[1], child.returncode) == (b"", 130)


@pytest.fixture
def on_a_terminal(monkeypatch, command):
    def run(*arguments):
        screen, device = pty.openpty()
        with open(device, "w") as stream, monkeypatch.context() as patch:
            for name in ("stdin", "stdout", "stderr"):
                patch.setattr(f"sys.{name}", stream)
            command(*arguments)
            stream.write("\0")
        shown = b""
        while not shown.endswith(b"\0"):
            shown += os.read(screen, 4096)
        os.close(screen)
        return shown.decode()

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    return run


def test_colour_only_on_a_terminal_and_never_with_no_color(save, on_a_terminal, monkeypatch):
    assert "\x1b[1;32mPASS" in on_a_terminal("verify", save("suite"))
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in on_a_terminal("verify", save("suite"))


@pytest.mark.parametrize(("name", "unit"), [("verify", "MiB"), ("batch", "of 1 handoffs")])
def test_progress_shows_only_for_long_work_on_a_terminal(
    save, on_a_terminal, command, monkeypatch, name, unit
):
    arguments = (name, save("suite"), "--jobs=1")
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    assert unit not in on_a_terminal(*arguments)
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    assert unit in on_a_terminal(*arguments)
    assert command(*arguments).err == ""


def test_a_terminal_is_not_waited_on_for_evidence(on_a_terminal):
    assert "nothing is piped" in on_a_terminal("verify", "-")
