import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from stream_verify._io.folder import Folder
from tests.conftest import COMMAND, process
from tests.evidence import runs
from tests.io.packing import members_of, tarred, zipped

OUTPUT = Path("results.jsonl")
ARGUMENTS = ("batch", "pile", "--output", OUTPUT)


def saved():
    lines = [json.loads(line) for line in OUTPUT.read_text().splitlines()]
    by_name = {line["path"].removeprefix("pile/"): line for line in lines}
    assert len(by_name) == len(lines)
    return by_name


@pytest.fixture
def redone(command):
    """Resume, and name what was verified anew."""

    def redone(*flags):
        command(*ARGUMENTS, "--resume", "--jobs=1", *flags)
        return sorted(name for name, line in saved().items() if not line["reused"])

    return redone


def test_what_is_unchanged_is_reused_with_its_exit_code(pile, redone, command):
    pile(runs(4) | {"all.zip": zipped(members_of(runs(2))), "bad/evaluation.json": "{"})
    assert len(redone()) == 7
    first = saved()
    assert redone() == []
    assert saved() == {name: line | {"reused": True} for name, line in first.items()}
    ran = command(*ARGUMENTS, "--resume", "--jobs=1")
    assert (ran.exit_code, "7 reused" in ran.out) == (2, True)


def same_size_and_mtime(path):
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"true", b"null"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    while path.stat().st_ctime_ns == status.st_ctime_ns:  # File times are no finer than the kernel's tick.
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    "disturb",
    [
        lambda suite: same_size_and_mtime(suite / "jobs/strict/attempts/0002/evaluation.json"),
        lambda suite: same_size_and_mtime(suite / "junit.xml"),
        lambda suite: (suite / "jobs/strict/attempts/0003").mkdir(),
        lambda suite: (suite / "evaluation.json").touch(),
        lambda suite: (suite / "plan.json").unlink(),
    ],
)
def test_any_change_to_a_handoff_is_seen(pile, redone, disturb):
    root = pile(runs(4))
    redone()
    disturb(root / "run-03")
    assert redone() == ["run-03"]
    assert saved()["run-03"]["exit_code"] == 2


def test_a_report_given_as_a_root_is_stamped_with_its_companions(pile, command):
    root = pile(runs(3))
    arguments = (
        "batch",
        root / "run-02/comparison.json",
        "--output",
        OUTPUT,
        "--resume",
        "--json",
        "--jobs=1",
    )
    assert [command(*arguments).json["reused"] for _ in range(2)] == [False, True]
    same_size_and_mtime(root / "run-02/current.json")
    assert command(*arguments).exit_code == 2


def test_other_conditions_or_another_version_reuse_nothing(pile, redone, monkeypatch):
    pile(runs(1))
    policy = Path("policy.toml")
    assert redone() == redone("--min-score=0.5") == redone("--min-score=0.6") == ["run-00"]
    for text in ("", "strict = true"):
        policy.write_text(f"version = 1\n[evaluation]\n{text}")
        assert (redone("--policy", policy), redone("--policy", policy)) == (["run-00"], [])
    monkeypatch.setattr("stream_verify._engine.batch.stamp.VERSION", "99")
    assert redone("--policy", policy) == ["run-00"]


def test_a_failure_to_read_is_always_retried(pile, redone, monkeypatch):
    pile(runs(1))
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "open", lambda *_: os.read(-1, 1))
        redone()
    assert saved()["run-00"]["findings"][0]["code"] == "READ_FAILED"
    assert (redone(), saved()["run-00"]["exit_code"]) == (["run-00"], 0)


def test_a_handoff_that_is_gone_leaves_the_file_and_other_roots_stay(pile, redone, command):
    root = pile(runs(3))
    shutil.move(root / "run-02", "elsewhere")
    command(*ARGUMENTS[:2], "elsewhere", *ARGUMENTS[2:], "--jobs=1")
    shutil.rmtree(root / "run-01")
    redone()
    assert sorted(saved()) == ["elsewhere", "run-00"]


def test_a_file_that_was_cut_anywhere_is_continued(pile, redone):
    pile(runs(2))
    redone()
    content = OUTPUT.read_bytes()
    end = content.index(b"\n")
    for size in [*range(12), *range(end - 2, end + 12), *range(0, len(content), 97)]:
        OUTPUT.write_bytes(content[:size])
        assert redone() == (["run-01"] if size >= end else ["run-00", "run-01"])
        assert len(saved()) == 2


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_batch_that_was_killed_is_continued_and_leaves_no_worker(pile, how):
    pile(runs(100))
    arguments = [*COMMAND, *ARGUMENTS, "--resume", "--jobs=2", "--json"]
    for _ in range(2):
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            child.stdout.readline()  # It cannot finish, because we read no more.
            child.send_signal(how)
            assert child.communicate(timeout=20)[1] == b""  # The pipes close when the last worker ends.
            assert child.returncode in (130, -9)
    assert process(*ARGUMENTS, "--resume").exit_code == 0
    assert len(saved()) == 100
    assert 0 < sum(line["reused"] for line in saved().values()) < 100


@pytest.mark.parametrize(
    ("content", "flags"), [("", []), ("notes\n", ["--resume"]), ('{"a": 1}', ["--resume"])]
)
def test_a_file_that_is_not_ours_to_continue_is_left_alone(pile, command, content, flags):
    pile(runs(1))
    OUTPUT.write_text(content)
    assert command(*ARGUMENTS, *flags, "--jobs=1").exit_code == 2
    assert OUTPUT.read_text() == content


def test_the_output_may_be_in_a_root_but_not_in_a_handoff(pile, command):
    pile(runs(1))
    assert command("batch", "pile", "--output=pile/results.jsonl", "--jobs=1").exit_code == 0
    assert "inside a handoff" in command("batch", "pile", "--output=pile/run-00/results.jsonl").err
    assert "--resume needs --output" in command("batch", "pile", "--resume").err


def with_room_for(size, *flags):
    environment = {name: value for name, value in os.environ.items() if "COVERAGE" not in name}
    return process(
        *ARGUMENTS,
        *flags,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        env=environment | {"PYTHONDONTWRITEBYTECODE": "1"},
    )


def test_a_disk_that_fills_up_leaves_only_whole_lines(pile):
    pile(runs(8))
    ran = with_room_for(3000)
    assert (ran.exit_code, "WRITE_FAILED" in ran.err) == (2, True)
    assert 0 < len(saved()) < 8


@pytest.mark.parametrize("flags", [[], ["--max-findings=9"]], ids=["all reused", "none reused"])
def test_resuming_needs_room_for_one_more_copy_and_with_less_changes_nothing(pile, redone, flags):
    pile(runs(8))
    redone()
    before = OUTPUT.read_bytes()
    ran = with_room_for(len(before) // 2, "--resume", *flags)
    assert (ran.exit_code, f"WRITE_FAILED {OUTPUT}" in ran.err) == (2, True)
    assert (OUTPUT.read_bytes(), sorted(os.listdir())) == (before, ["pile", OUTPUT.name])
    assert with_room_for(len(before), "--resume", *flags).exit_code == 0
    assert (len(saved()), sorted(os.listdir())) == (8, ["pile", OUTPUT.name])


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_resume_that_is_stopped_doubles_no_line_and_keeps_its_progress(pile, redone, how):
    pile(runs(100))
    redone()
    OUTPUT.chmod(0o640)
    arguments = [*COMMAND, *ARGUMENTS, "--resume", "--jobs=1", "--json", "--max-findings=9"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as child:
        child.stdout.readline()  # It cannot finish, because we read no more.
        child.send_signal(how)
        child.communicate()
    assert len(saved()) == 100
    assert 0 < len(redone("--max-findings=9")) < 100
    assert (len(saved()), sorted(os.listdir())) == (100, ["pile", OUTPUT.name])
    assert OUTPUT.stat().st_mode & 0o777 == 0o640


def test_the_draft_of_a_deleted_file_is_not_reused(pile, redone):
    pile(runs(2))
    redone()
    OUTPUT.rename(f".{OUTPUT}.resuming")
    assert (len(redone()), sorted(os.listdir())) == (2, ["pile", OUTPUT.name])


def test_a_line_of_any_length_is_reused(pile, redone):
    pile(runs(1))
    redone()
    OUTPUT.write_text(json.dumps(saved()["run-00"] | {"scope": "long " * 2**22}) + "\n")
    assert redone() == []


def test_roots_that_overlap_give_each_failure_once(pile, command):
    (pile(runs(1) | {"inner/notes.txt": ""}) / "inner/link").symlink_to("..")
    command(*ARGUMENTS[:2], "pile/inner", *ARGUMENTS[2:], "--jobs=1")
    assert {name: line["exit_code"] for name, line in saved().items()} == {"run-00": 0, "inner/link": 2}


def test_resuming_from_another_folder(pile, redone, command, monkeypatch):
    root = pile(runs(2))
    redone()
    monkeypatch.chdir(root)
    ran = command("batch", ".", "--output", ".." / OUTPUT, "--resume", "--jobs=1")
    assert ("2 reused" in ran.out, len((".." / OUTPUT).read_text().splitlines())) == (True, 2)


def test_an_archive_that_has_become_unreadable_keeps_no_earlier_pass(pile, redone):
    content = zipped(members_of(runs(2)))
    pile({"all.zip": content})
    redone()
    pile({"all.zip": content[:999]})
    assert redone() == list(saved()) == ["all.zip"]


def test_two_batches_cannot_share_a_file(pile, command):
    pile(runs(100))
    with subprocess.Popen([*COMMAND, *ARGUMENTS, "--json", "--jobs=1"], stdout=subprocess.PIPE) as child:
        child.stdout.readline()  # It cannot finish, because we read no more.
        assert "another batch" in command(*ARGUMENTS, "--resume").err
        child.kill()


@pytest.mark.parametrize("root", ["tar://run::file://{}", "{}", "{}!/run", "file://{}"])
def test_a_tar_repacked_with_the_same_sizes_and_times_is_verified_again(tmp_path, command, root):
    archive, report = tmp_path / "sent.tar", members_of(runs(1))[0][1]
    arguments = ("batch", root.format(archive), "--output", tmp_path / OUTPUT, "--resume", "--json")
    archive.write_bytes(tarred([("run/evaluation.json", report)]))
    assert process(*arguments, "--jobs=1").exit_code == 0
    same_size_and_mtime(archive)
    line = process(*arguments).json
    assert (line["reused"], line["findings"][0]["pointer"]) == (False, "/cases/0/passed")
