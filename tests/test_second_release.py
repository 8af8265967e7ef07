"""Release 0.2.0 (commit 8b5de0a) wrote the files in `golden/release-0.2.0`, about its `pile`."""

import json
import shutil
from pathlib import Path

import pytest

from stream_verify import verify
from tests.evidence import ROOT, codes
from tests.test_first_release import as_far_as

each_format = pytest.mark.parametrize("name", ["inspect", "lm-eval"])


@pytest.fixture(autouse=True)
def golden(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/golden/release-0.2.0", tmp_path / "golden"))


def add_a_space():
    with open(min(Path().glob("pile/lm-eval/**/results_*")), "a") as file:
        file.write(" ")


@each_format
def test_a_receipt_opens_and_its_values_still_hold(name):
    # The order of a sum decides a figure's last digit.
    text = Path(f"receipt-{name}.json").read_text()
    receipt = json.loads(text, parse_float=lambda number: pytest.approx(float(number), rel=1e-15))
    result = verify(f"pile/{name}", against=f"receipt-{name}.json")
    assert result.ok
    for key in ("schema_version", "kind", "records_valid", "fully_resolved", "files", "fingerprint", "runs"):
        assert as_far_as(receipt[key], result.to_dict()[key]) == receipt[key]


def test_a_receipt_shows_a_change():
    add_a_space()
    assert codes(verify("pile/lm-eval", against="receipt-lm-eval.json")) == ["RECEIPT_CHANGED"]


@each_format
def test_a_policy_opens_and_judges(name):
    policy = Path(f"policy-{name}.toml")
    result = verify(f"pile/{name}", policy=policy)
    assert result.ok and result.to_dict()["gates"] and result.to_dict()["expectations"]
    policy.write_text(policy.read_text().replace('" = 0.', '" = 1.'))
    assert verify(f"pile/{name}", policy=policy).exit_code == 1


def test_a_batch_file_serves_an_audit(command):
    same = command("batch", "pile", "--against", "batch.jsonl", "--jobs", 1)
    assert (same.exit_code, "0 changed, 0 missing, 0 new" in same.out) == (0, True)
    add_a_space()
    changed = command("batch", "pile", "--against", "batch.jsonl", "--jobs", 1)
    assert (changed.exit_code, "1 changed, 0 missing, 0 new" in changed.out) == (2, True)


def test_a_batch_file_can_be_resumed(command):
    ran = command("batch", "pile", "--output", "batch.jsonl", "--resume", "--jobs", 1, "--json")
    assert (ran.exit_code, [line["reused"] for line in ran.lines]) == (0, [False, False])
    assert len(Path("batch.jsonl").read_text().splitlines()) == 2
