"""The targets for `diff`, at full size."""

import json
import subprocess
from pathlib import Path

from bench.commands import PEER, ours
from bench.evidence import Evidence
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard


def test_diff(evidence: Evidence, race: Race, scorecard: Scorecard, tmp_path: Path) -> None:
    sides = [str(evidence.shape("comparison-large") / name) for name in ("baseline.json", "current.json")]
    output = tmp_path / "compared"
    # The peer exits 1 when there are regressions, and will not write to a folder that exists.
    script = 'rm -rf "$0"; "$@" --output "$0"; test -s "$0/comparison.json"'
    peer = ["sh", "-c", script, str(output), PEER, "compare", *sides]
    took = race(5, ours("diff", *sides), peer=peer).medians()

    (run,) = json.loads(subprocess.check_output(ours("diff", *sides, "--json", "--max-cases=100000")))["runs"]
    rows = json.loads((output / "comparison.json").read_bytes())["regressions"]
    assert run["regressed_cases"] == [{"case_id": row["case_id"], "seed": row["seed"]} for row in rows]
    is_small = scorecard.at_most("MiB", peak_mib(ours("diff", *sides)), 48)
    assert scorecard.at_least("times the peer's speed", took["peer"] / took["ours"], 25) and is_small
