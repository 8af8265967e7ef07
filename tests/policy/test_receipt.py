import json

import pytest

from large_fixtures.documents import repetition_files
from stream_verify import verify
from tests.evidence import DIGEST, GONE, KINDS, change, codes, evaluation, found, handoff


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_same_files_match_their_receipt(save, tmp_path, command, kind, encoding):
    folder, receipt = save(kind), tmp_path / "receipt.json"
    receipt.write_text(command("verify", folder, "--json").out, encoding, newline="\r\n")
    assert command("verify", folder, "--against", receipt).exit_code == 0
    assert command("verify", save(handoff(kind, seed=1)), "--against", receipt).exit_code == 2


def test_every_file_that_changed_went_or_came_is_listed(check):
    two, three = (check(repetition_files([evaluation(seed=n) for n in range(count)])) for count in (2, 3))
    files = repetition_files([evaluation(seed=n) for n in (0, 7, 2)])
    assert found(check(files, against=two)) == [
        ("RECEIPT_CHANGED", "attempts/0002/evaluation.json", ""),
        ("RECEIPT_ADDED", "attempts/0003/evaluation.json", ""),
        ("RECEIPT_CHANGED", "repetition.json", ""),
    ]
    assert found(check(repetition_files([evaluation(), evaluation(seed=1)]), against=three.to_dict())) == [
        ("RECEIPT_MISSING", "attempts/0003/evaluation.json", ""),
        ("RECEIPT_CHANGED", "repetition.json", ""),
    ]


def test_a_damaged_file_is_listed_and_those_that_it_hid_are_not(check):
    files = handoff("suite")
    result = check(
        files | {"suite.toml": files["suite.toml"].replace("strict", "harsh")}, against=check(files)
    )
    assert [fault for fault in found(result) if "RECEIPT" in fault[0]] == [
        ("RECEIPT_CHANGED", "suite.toml", "")
    ]


def test_the_report_may_have_been_renamed(save):
    folder = save("comparison")
    standard = verify(folder)
    report = (folder / "comparison.json").rename(folder / "renamed.json")
    assert verify(report, against=standard).ok
    assert verify(save("comparison"), against=verify(report)).ok


def test_a_receipt_of_another_kind(check):
    assert set(codes(check("evaluation", against=check("comparison")))) == {
        "RECEIPT_ADDED",
        "RECEIPT_MISSING",
    }


@pytest.mark.parametrize(
    ("pointer", "value", "cause"),
    [
        ("/schema_version", GONE, "not a receipt"),
        ("/verified", False, "failed verification"),
        ("/kind", ["suite"], "damaged"),
        ("/files", {}, "damaged"),
        ("/files", [], "damaged"),
        ("/files/plan.json", [], "damaged"),
        ("/files/plan.json/bytes", GONE, "damaged"),
        ("/files/plan.json/sha256", "00", "damaged"),
        ("/files", lambda files: files | {"../outside": {"sha256": DIGEST, "bytes": 1}}, "damaged"),
        ("/scope", float("nan"), "NaN"),
    ],
)
def test_a_bad_receipt(save, tmp_path, command, pointer, value, cause):
    folder, receipt = save("suite"), tmp_path / "receipt.json"
    receipt.write_text(json.dumps(change(verify(folder).to_dict(), pointer, value)))
    ran = command("verify", folder, "--against", receipt)
    assert ran.exit_code == 2
    assert "receipt.json" in ran.err
    assert cause in ran.err
