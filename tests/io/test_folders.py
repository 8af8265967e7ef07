"""Finding the report, and the files that belong to it."""

import os
import shutil

import pytest

from large_fixtures.shapes import write
from stream_verify import verify
from tests.evidence import KINDS, codes, found, handoff, only_error

ATTEMPT = "jobs/strict/attempts/0002"


def inside(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["results.txt", *(f"{kind}.json" for kind in KINDS)])
def test_a_report_under_any_name_is_of_the_kind_that_it_says(save, kind, name):
    folder = save(kind)
    original = verify(folder).to_dict()
    result = verify((folder / f"{kind}.json").rename(folder / name)).to_dict()
    assert (result["kind"], result["fingerprint"]) == (kind, original["fingerprint"])
    assert result["files"][name] == original["files"][f"{kind}.json"]
    assert len(result["files"]) == len(original["files"])


def test_other_files_are_neither_read_nor_listed(save):
    folder = save(handoff("suite") | {"index.html": "<html>", f"{ATTEMPT}/events.jsonl": "{"})
    os.mkfifo(folder / "jobs/strict/pipe")
    assert len(verify(folder).to_dict()["files"]) == 12


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        *(("suite", path) for path in ("suite.json", "suite.toml", "plan.json", "junit.xml", "jobs")),
        *(("suite", path) for path in ("jobs/strict", "jobs/strict/repetition.json", "jobs/strict/attempts")),
        ("suite", ATTEMPT),
        ("suite", f"{ATTEMPT}/evaluation.json"),
        ("repetition", "repetition.json"),
        ("repetition", "attempts/0001"),
        *(("comparison", f"{name}.json") for name in ("comparison", "baseline", "current")),
    ],
)
@pytest.mark.rule("E3")
def test_each_part_must_be_there_under_its_own_name_and_type(save, tmp_path, kind, path):
    folder = save(kind)
    place, moved = folder / path, (folder / path).rename(tmp_path / "moved")
    assert found(verify(folder)) == [("FILE_MISSING", path, "")]

    place.symlink_to(moved)
    finding = only_error(verify(folder))
    assert (finding.code, finding.file) == ("SYMLINK", path)
    assert str(moved) in finding.message

    place.unlink()
    os.mkfifo(place)
    assert found(verify(folder)) == [("NOT_REGULAR", path, "")]

    place.unlink()
    if not place.name.isdigit():
        moved.rename(place.with_name(place.name.upper()))
        assert codes(verify(folder)) == ["NAME_CASE"]


@pytest.mark.parametrize(
    ("extra", "named"),
    [
        ("jobs/dropped/repetition.json", "jobs/dropped"),
        ("jobs/notes.txt", "jobs/notes.txt"),
        ("jobs/.DS_Store/hidden", "jobs/.DS_Store"),
        ("jobs/strict/attempts/0003/evaluation.json", "jobs/strict/attempts/0003"),
        ("jobs/strict/attempts/0000/evaluation.json", "jobs/strict/attempts/0000"),
        ("jobs/strict/attempts/2/evaluation.json", "jobs/strict/attempts/2"),
    ],
)
@pytest.mark.rule("E30", "E42")
def test_nothing_else_is_in_jobs_or_attempts(check, extra, named):
    assert found(check(handoff("suite") | {extra: "{}"})) == [("FILE_UNEXPECTED", named, "")]


@pytest.mark.parametrize("name", [".DS_Store", "._strict", "Thumbs.db", "desktop.ini"])
def test_desktop_litter_is_ignored_with_a_note(check, name):
    result = check(handoff("suite") | {f"jobs/{name}": "x", f"jobs/strict/attempts/{name}": "x"}, strict=True)
    assert result.ok
    assert [(note.code, note.count) for note in result.findings] == [("LITTER_IGNORED", 2)]


def test_steps_into_one_wrapper_folder_once(check):
    files = inside("run", handoff("suite"))
    result = check(files | {"__MACOSX/run/._suite.json": "x", ".DS_Store": "x"})
    assert result.ok
    assert codes(result, "note") == ["LITTER_IGNORED", "STEPPED_IN"]
    assert codes(check(inside("outer", files))) == ["HANDOFFS_INSIDE"]
    assert codes(check(files | {"README": "x"})) == ["HANDOFFS_INSIDE"]


@pytest.mark.parametrize("name", ["jobs", "attempts", "0001"])
def test_never_steps_into_a_part(check, name):
    assert not check(inside(name, handoff("evaluation"))).verified


@pytest.mark.parametrize(("path", "kind"), [("jobs/strict", "repetition"), (ATTEMPT, "evaluation")])
def test_a_part_verifies_as_its_own_kind_with_a_note(save, path, kind):
    result = verify(save("suite") / path)
    assert (result.to_dict()["kind"], codes(result, "note")) == (kind, ["PART_OF_HANDOFF"])


@pytest.mark.rule("E1")
def test_several_reports_or_none(check, save):
    assert codes(check({"notes.txt": "x"})) == ["NO_REPORT"]
    folder = save(handoff("evaluation") | handoff("comparison"))
    assert codes(verify(folder)) == ["SEVERAL_REPORTS"]
    assert verify(folder / "comparison.json").ok


def test_a_dangling_link_is_no_report(save):
    folder = save("evaluation")
    (folder / "suite.json").symlink_to("nowhere")
    assert verify(folder).ok


@pytest.mark.parametrize(
    "path", ["link", "link/", "link/.", "./link//suite.json", "link/jobs/strict", "link/../handoff-0"]
)
def test_a_link_in_the_path_names_the_real_one(save, tmp_path, path):
    (tmp_path / "link").symlink_to(save("suite"))
    finding = only_error(verify(f"{tmp_path}/{path}"))
    assert finding.code == "SYMLINK"
    assert verify(finding.message.rpartition(", ")[2]).ok


@pytest.mark.parametrize("path", ["", "nowhere", "a\0b", "/dev/null/x"])
def test_a_path_that_leads_nowhere(path):
    assert codes(verify(path)) == ["FILE_MISSING"]


def test_a_device():
    assert codes(verify("/dev/zero")) == ["NOT_REGULAR"]


@pytest.mark.parametrize("kind", ["diff", "eval-health", "hillclimb-review"])
def test_kinds_that_are_not_supported_are_named(check, kind):
    finding = only_error(check(handoff("evaluation") | {"params.json": {"kind": kind}}))
    assert finding.code == "KIND_UNSUPPORTED"
    assert kind in finding.message


@pytest.mark.parametrize("content", ["", "[1]", "{", {"kind": ["diff"]}, {"kind": "other"}])
def test_any_other_params_file_is_ignored(check, content):
    assert check(handoff("evaluation") | {"params.json": content}).ok


def test_spaces_accents_and_a_read_only_folder(tmp_path):
    folder = write(handoff("suite"), tmp_path / "résultats du jour" / "nuit 1")
    for path in [*folder.rglob("*"), folder]:
        path.chmod(0o555)
    before = {path: path.stat().st_ctime_ns for path in [*folder.rglob("*"), folder]}
    assert verify(folder).ok
    assert {path: path.stat().st_ctime_ns for path in [*folder.rglob("*"), folder]} == before
    for path in before:
        path.chmod(0o755)
    shutil.rmtree(folder)
