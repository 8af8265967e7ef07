import shutil

import pytest

from stream_verify import check_sealed
from tests.conftest import process


def test_each_line_says_which_record_it_is_about(folder, record, command):
    ran = command("sealed", folder / "record.json", record({"/evaluation_id": "", "/a\nPASS": 1}))
    assert ran.exit_code == 1
    assert [line.split()[:3] for line in ran.out.splitlines()] == [
        ["PASS", "sealed_evaluation", "record.json"],
        ["FAIL", "UNKNOWN_FIELD", "changed.json:"],
        ["FAIL", "EVALUATION_ID", "changed.json:"],
    ]


def test_records_of_one_name_are_told_apart_by_their_paths(folder, tmp_path, command):
    paths = [folder / "record.json", shutil.copytree(folder, tmp_path / "copy") / "record.json"]
    assert command("sealed", *paths).out.splitlines() == [f"PASS sealed_evaluation {path}" for path in paths]


def test_json_is_a_line_for_each_record(folder, record, command):
    paths = [folder / "record.json", record({"/contamination_detected": True})]
    good, bad = lines = command("sealed", *paths, "--json").lines
    assert lines == [result.to_dict() for result in check_sealed(*paths)]
    assert list(good["files"]) == [
        "draft.txt",
        "record.json",
        "sources/house-style.txt",
        "sources/valley-notice.txt",
    ]
    assert (bad["exit_code"], bad["findings"][0]["pointer"]) == (1, "/contamination_detected")


def test_the_self_test(tmp_path):
    ran = process("sealed", "--self-test", cwd=tmp_path)
    assert (ran.exit_code, ran.out.count("PASS fixture "), ran.out.splitlines()[-1]) == (
        0,
        6,
        "PASS self_test",
    )


def test_the_self_test_fails_when_the_checker_is_broken(command, monkeypatch):
    monkeypatch.setattr("stream_verify._formats.sealed.rules._check_retired", lambda *_: None)
    ran = command("sealed", "--self-test")
    assert (ran.exit_code, ran.out.count("FAIL")) == (1, 2)
    assert "FAIL fixture bad_unretired_gold.json" in ran.out


@pytest.mark.parametrize("arguments", [[], ["--self-test", "record.json"], ["record.json", "--jobs=1"]])
def test_wrong_usage(command, arguments):
    assert command("sealed", *arguments).exit_code == 2


def test_no_records_is_no_pass():
    with pytest.raises(ValueError, match="at least one"):
        check_sealed()


def test_an_internal_error_is_exit_2(folder, command, monkeypatch):
    monkeypatch.setattr("stream_verify._formats.sealed.api.check_leaks", lambda *_: 1 / 0)
    ran = command("sealed", folder / "record.json")
    assert (ran.exit_code, ran.out[:20]) == (2, "FAIL INTERNAL_ERROR ")


def test_each_command_names_the_other(folder, save, command):
    ran = command("verify", folder / "record.json")
    assert (ran.exit_code, "`stream-verify sealed`" in ran.err) == (2, True)
    suite = save("suite")
    for path in (suite, suite / "suite.json", suite / "suite.toml"):
        ran = command("sealed", path)
        assert (ran.exit_code, "`stream-verify verify`" in ran.out) == (2, True)
