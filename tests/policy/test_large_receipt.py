import json

from stream_verify._policy.receipt import load_receipt
from tests.evidence import DIGEST


def test_a_receipt_with_more_files_than_the_head_of_a_json_file_can_hold(tmp_path):
    names = ["eval-set.json", *(f"{number}.eval" for number in range(90_000))]
    files = dict.fromkeys(names, {"sha256": DIGEST, "bytes": 1, "blake3": DIGEST})  # noqa: RUF024
    receipt = {
        "schema_version": "stream-verify.inspect.v1",
        "verified": True,
        "kind": "eval-set",
        "files": files,
    }
    (tmp_path / "receipt.json").write_text(json.dumps(receipt))
    assert load_receipt(tmp_path / "receipt.json").files == dict.fromkeys(names, (DIGEST, 1))
