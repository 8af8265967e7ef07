import gzip
import os
import tarfile
from pathlib import Path

import pytest

from stream_verify import verify, verify_many
from stream_verify._io.folder import Folder
from tests.conftest import process
from tests.evidence import codes, handoff, runs
from tests.io.packing import PACKERS, members_of, tarred, zipped, zstd

SUITE_ZIP = zipped(members_of(handoff("suite")))


def outcomes(*roots, **options):
    results = list(verify_many(roots or "pile", **options))
    assert len({result.path for result in results}) == len(results)
    return {
        result.path.removeprefix("pile/"): " ".join(codes(result)) or result.exit_code for result in results
    }


def test_each_handoff_gives_its_own_result_and_its_path(pile):
    pile(runs(4))
    results = list(verify_many(["pile"], require_resolved=True))
    assert [result.path for result in results] == [f"pile/run-0{number}" for number in range(4)]
    for result in results:
        assert result.to_dict() == {
            "path": result.path,
            **verify(result.path, require_resolved=True).to_dict(),
        }


def test_handoffs_are_found_by_name_and_of_other_files_only_json_is_opened(pile, monkeypatch):
    lone = members_of(handoff("evaluation"))[0][1]
    pile(
        {
            "a/b/c/evaluation.json": lone,
            "a/b/c/rerun/evaluation.json": lone,
            "a/b/c/sources.zip": zipped([("main.py", b"")]),
            "one.ZIP": SUITE_ZIP,
            "two.json.gz": gzip.compress(lone),
            "._one.zip": "litter",
            "results.json": lone,
            "packed.bin": SUITE_ZIP,
        }
    )
    opened, real_open = set(), Folder.open
    monkeypatch.setattr(Folder, "open", lambda self, file: opened.add(file.path) or real_open(self, file))
    assert outcomes() == {"a/b/c": 0, "a/b/c/rerun": 0, "one.ZIP": 0, "two.json.gz": 0}
    assert opened == {"evaluation.json", "sources.zip", "one.ZIP", "two.json.gz", "results.json"}


@pytest.mark.parametrize(
    "lost",
    [
        ["1/repetition.json"],
        ["2/comparison.json"],
        ["3/suite.json"],
        ["3/suite.json", "3/plan.json", "3/suite.toml"],
    ],
)
def test_a_handoff_that_lost_its_summary_is_broken(pile, lost):
    pile({path: content for path, content in runs(4).items() if path.removeprefix("run-0") not in lost})
    assert outcomes() == {f"run-0{number}": 0 for number in range(4)} | {f"run-0{lost[0][0]}": "FILE_MISSING"}


def test_one_bad_handoff_never_stops_the_rest(pile):
    root = pile(runs(4) | {"run-00/evaluation.json": "{", "bad.zip": SUITE_ZIP[:999], "odd/Suite.json": "{}"})
    (root / "link").symlink_to("run-03")
    (root / "loop").symlink_to("loop")
    os.mkfifo(root / "pipe.tar")
    assert outcomes("pile", "nowhere", require_accepted=True) == {
        "bad.zip": "ARCHIVE_DAMAGED",
        "link": "SYMLINK",
        "loop": "SYMLINK",
        "odd": "NAME_CASE",
        "pipe.tar": "NOT_REGULAR",
        "run-00": "FILE_CUT_OFF",
        "run-01": "CONDITION_MISFIT",
        "run-02": "CONDITION_MISFIT",
        "run-03": 1,
        "nowhere": "FILE_MISSING",
    }


@pytest.mark.parametrize("method", ["names", "entry"])
def test_a_folder_that_cannot_be_searched_is_a_failure(pile, monkeypatch, method):
    pile(runs(1) | {"locked/inner/evaluation.json": "{}"})
    real = getattr(Folder, method)

    def deny(self, path):
        if self.location.endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return real(self, path)

    monkeypatch.setattr(Folder, method, deny)
    assert list(outcomes().values()) == ["READ_FAILED", 0]


def test_finding_nothing_is_an_error(pile):
    pile({"notes.txt": ""})
    assert outcomes() == {"pile": "NO_REPORT"}
    with pytest.raises(ValueError, match="at least one"):
        list(verify_many([]))


def test_exclude(pile):
    pile(runs(3) | {"all.zip": zipped(members_of(runs(2)))})
    assert list(outcomes(exclude=["run-0[01]"])) == ["run-02"]
    assert list(outcomes(exclude=["pile/run-*/", "*!/run-00"])) == ["all.zip!/run-01"]
    assert list(outcomes("./pile", exclude=["./pile/all.zip", "./pile/run-0[12]"])) == ["run-00"]
    assert outcomes(exclude="*") == {"pile": "NO_REPORT"}
    assert outcomes("pile/all.zip", exclude="*") == {"": "NO_REPORT"}
    assert list(outcomes("pile/all.zip!/")) == ["all.zip!/run-00", "all.zip!/run-01"]


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("jobs", [1, 2])
def test_an_archive_of_many(pile, suffix, jobs):
    twice = ("run-01/repetition.json", b"{}")
    nested = [("more.zip", zipped(members_of(runs(2)))), ("one.zip", SUITE_ZIP)]
    pile({f"all.{suffix}": PACKERS[suffix]([*members_of(runs(4)), twice, *nested])})
    expected = {"run-00": 0, "run-01": "ARCHIVE_UNSAFE", "run-02": 0, "run-03": 0, "one.zip": 0}
    expected |= {"more.zip!/run-00": 0, "more.zip!/run-01": 0}
    assert outcomes(jobs=jobs) == {f"all.{suffix}!/{path}": value for path, value in expected.items()}
    assert outcomes(f"pile/all.{suffix}!/run-03") == {f"all.{suffix}!/run-03": 0}


def test_archives_nest_only_so_deep(pile):
    content = zipped(members_of(runs(2)))
    for _ in range(2):
        content = zipped([("a.zip", content), ("b.zip", SUITE_ZIP)])
    pile({"deep.zip": content})
    assert outcomes()["deep.zip!/a.zip!/a.zip"] == "LIMIT_EXCEEDED"


def test_the_size_limit_is_per_handoff_and_a_tar_gz_is_unpacked_once(pile, monkeypatch):
    content = PACKERS["tar.gz"](members_of(runs(40)))
    pile({"all.tar.gz": content})
    monkeypatch.setattr("stream_verify._formats.evalarc.limits.HANDOFF_BYTES", 100_000)
    unpacked, real_read = [], gzip.GzipFile.read
    monkeypatch.setattr(
        gzip.GzipFile, "read", lambda *call: unpacked.append(real_read(*call)) or unpacked[-1]
    )
    assert list(outcomes().values()) == [0] * 40
    assert sum(map(len, unpacked)) <= 2 * len(gzip.decompress(content))


@pytest.mark.parametrize(
    ("members", "paths"), [(runs(2), ["-!/run-00", "-!/run-01"]), (handoff("suite"), ["-"])]
)
def test_standard_input(members, paths):
    ran = process("batch", "-", "--json", input=PACKERS["tar.gz"](members_of(members)))
    assert (ran.exit_code, [line["path"] for line in ran.lines]) == (0, paths)


def link(name):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = tarfile.SYMTYPE, "elsewhere"
    return info, b""


def test_what_could_hide_evidence_is_not_passed_over(pile, tmp_path):
    packed = tarred([*members_of(runs(1)), link("run-01")])
    root = pile(runs(1) | {"all.tar": packed, "more.tar.lz4": b"\4\x22\x4d\x18", "notes.txt": ""})
    (root / "dangling").symlink_to("nowhere")
    (root / "folder").symlink_to(tmp_path)
    (root / "readme").symlink_to("notes.txt")
    (root / "run-00/lib64").symlink_to("lib")
    assert outcomes() == {
        **dict.fromkeys(("all.tar!/run-00", "run-00"), 0),
        **dict.fromkeys(("all.tar!/run-01", "dangling", "folder"), "SYMLINK"),
        "more.tar.lz4": "ARCHIVE_UNSUPPORTED",
    }


def test_only_an_archive_without_evidence_beside_a_report_is_passed_over(pile):
    beside = {"sources.tar": tarred([("main.py", b""), link("lib")]), "trace.json.gz": gzip.compress(b"{}")}
    broken = {"other.zip": zipped([("evaluation.json", b"{}")]), "below/empty.zip": zipped([])}
    pile(handoff("evaluation") | beside | broken)
    assert outcomes() == {"pile": 0, "other.zip": "SCHEMA_UNKNOWN", "below/empty.zip": "NO_REPORT"}


@pytest.mark.parametrize("kind", ["repetition", "comparison", "suite"])
def test_a_stray_report_does_not_pass_in_place_of_a_lost_summary(pile, kind):
    files = handoff(kind) | handoff("evaluation")
    del files[f"{kind}.json"]
    pile(files | {"again.zip": zipped(members_of(files))})
    assert outcomes() == {"pile": "FILE_MISSING", "again.zip": "FILE_MISSING"}


def test_no_flipped_bit_in_a_zips_directory_drops_a_handoff(pile):
    lone = members_of(handoff("evaluation"))[0][1]
    content = zipped([(f"{name}/evaluation.json", lone) for name in "abc"])
    for offset in range(content.index(b"PK\1\2"), len(content)):
        for bit in (1, 64, 128):
            pile({"all.zip": content[:offset] + bytes([content[offset] ^ bit]) + content[offset + 1 :]})
            exit_codes = list(outcomes().values())
            assert exit_codes == [0, 0, 0] or any(exit_codes), offset


((_, REPORT),) = members_of(handoff("evaluation"))
WRONG = REPORT.replace(b'"valid": true', b'"valid": null')


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("evaluation.json.zst", zstd.compress(WRONG)),
        ("run7.json.zst", zstd.compress(WRONG)),
        ("good/evaluation.json.zst", zstd.compress(WRONG)),
        ("evaluation.json.gz", gzip.compress(REPORT)[:-9]),
        ("evaluation.json.gz", gzip.compress(b"[]")),
        ("evaluation.json.lz4", b"\4\x22\x4d\x18"),
        ("run.tzst", zstd.compress(tarred([("evaluation.json", REPORT)]))[:-9]),
        ("run.tar.lz4", b"\4\x22\x4d\x18"),
        ("good/run.tar.lz4", b"\4\x22\x4d\x18"),
        ("run/baseline.json", REPORT),
        ("run/plan.json", handoff("suite")["plan.json"]),
        ("run/attempts/0001/evaluation.json", REPORT),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_packed_or_partial_evidence_is_never_skipped_in_silence(pile, command, name, content):
    pile({"good/evaluation.json": REPORT, name: content})
    ran = command("batch", "pile", "--jobs=1")
    if name == "good/run.tar.lz4":  # Beside a report, it may be the candidate's sources.
        assert "1 file passed over as not being evidence: 1 .lz4" in ran.out
    else:
        assert (ran.exit_code, ran.out.startswith("FAIL 1 of 2 handoffs failed: 1 not verified")) == (2, True)


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_summary_counts_what_was_passed_over(pile, jobs):
    log = gzip.compress(b'[{"loss": NaN}]')
    inner = zipped(members_of(runs(2) | {"notes.txt": ""}))
    others = {"logs/trace.json.gz": log, "run-03/suite.txt": "", "README": "", "skipped/a.txt": ""}
    pile(runs(4) | others | {"all.zip": inner})
    ran = process("batch", "pile", f"--jobs={jobs}", "--exclude=skipped", "--markdown=summary.md")
    note = "4 files passed over as not being evidence: 2 .txt, 1 with no suffix, 1 .gz"
    assert ran.out.splitlines()[:3:2] == ["PASS 6 of 6 handoffs verified", note]
    assert note in Path("summary.md").read_text()
    ran = process("batch", "pile", f"--jobs={jobs}", "--exclude=skipped", "--json")
    assert (len(ran.lines), ran.err) == (6, f"stream-verify: {note}\n")
