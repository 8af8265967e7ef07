"""Hold our verdicts on mutants against the peer's, on both scanners.

python -m tests.formats.evalarc.peer.differential COUNT [FIRST_SEED]
"""

import json
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from hashlib import sha256
from itertools import chain
from pathlib import Path
from unittest.mock import patch

from large_fixtures.shapes import write
from stream_verify import verify
from stream_verify._reports.codes import CODES
from tests.evidence import KINDS, change, places
from tests.formats.evalarc.peer.mutator import mutant
from tests.formats.evalarc.peer.worker import running_peer, shared_values


class Census:
    def __init__(self):
        self.tried, self.accepted, self.on_purpose = Counter(), Counter(), Counter()
        self.codes = {kind: set() for kind in KINDS}
        self.disagreements = []


def compare_mutants(seeds, peer):
    census = Census()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "mutant").resolve()
        for seed in seeds:
            kind, files = mutant(seed)
            write(files, folder, indent=None)
            flag = {1: "require_accepted", 2: "require_resolved"}.get(seed % 7)
            ours, portable = (_on_scanner(name, folder, flag) for name in ("native", "portable"))
            theirs = peer(folder, *_spelt(flag))
            if _gist(ours) != _gist(portable) or "INTERNAL_ERROR" in str(_gist(ours)):
                census.disagreements.append((seed, ours.get("error"), portable.get("error")))
            census.tried[kind] += 1
            census.accepted[kind] += ours["verified"]
            census.codes[kind] |= {finding["code"] for finding in ours["findings"]}
            if shared_values(ours) != shared_values(theirs):
                if reason := _stated_difference(ours, theirs, folder, peer, flag):
                    census.on_purpose[reason] += 1
                else:
                    census.disagreements.append((seed, ours.get("error"), theirs.get("error")))
            shutil.rmtree(folder)
    return census


def _spelt(flag):
    return [f"--{flag.replace('_', '-')}"] if flag else []


def _on_scanner(name, folder, flag):
    with patch.dict(os.environ, STREAM_VERIFY_PORTABLE=str(int(name == "portable"))):
        return verify(folder, **{flag: True} if flag else {}).to_dict()


def _gist(result):
    # The portable scanner reads ahead, so of these two faults in one file it can meet the later first.
    places = [(item["code"].replace("ENCODING", "JSON_SYNTAX"), item["file"]) for item in result["findings"]]
    return shared_values(result), places


def _stated_difference(ours, theirs, folder, peer, flag):
    if not ours["verified"]:
        errors = [item for item in ours["findings"] if item["severity"] == "error"]
        if all("surrogate" in item["message"] for item in errors):
            return "an unpaired surrogate"
        if all(
            item["code"] == "RUNS_DISAGREE" and item.get("recorded", 0) == item.get("expected")
            for item in errors
        ):
            return "a Boolean for the equal number"
    elif not theirs["verified"]:
        # The claim is tested: with each number written as the peer would, it must agree with us.
        values = shared_values(ours) | {"files": None}
        for _ in chain(_respellings(folder), _timeouts_as_floats(folder)):
            if shared_values(peer(folder, *_spelt(flag))) | {"files": None} == values:
                return "an int for the equal float"
    return None


def _respellings(folder):
    """Rewrite the folder in turn with one member's whole numbers as ints, and as floats."""
    documents = {}
    for path in folder.rglob("*.json"):
        with suppress(ValueError):
            documents[path] = json.loads(path.read_bytes())
    numbers = {}
    for path, document in documents.items():
        for pointer, value in places(document):
            if type(value) in (int, float) and value == int(value) and abs(value) < 1e300:
                name = pointer.rstrip("/0123456789").rpartition("/")[2]
                numbers.setdefault(name, []).append((path, pointer, value))
    groups = [*numbers.values(), *([number] for group in numbers.values() for number in group)]
    for group in groups:
        for spell in (int, lambda value: float(value) + 0.0):
            if differing := [
                (path, at, value) for path, at, value in group if repr(spell(value)) != repr(value)
            ]:
                for convert in (spell, lambda value: value):
                    for path, pointer, value in differing:
                        change(documents[path], pointer, convert(value))
                    for path in {path for path, *_ in differing}:
                        path.write_text(json.dumps(documents[path]))
                    if convert is spell:
                        yield


def _timeouts_as_floats(folder):
    for manifest in folder.glob("suite.toml"):
        before = manifest.read_bytes()
        manifest.write_bytes(re.sub(rb"(?m)(timeout = \d+)$", rb"\1.0", before))
        old, new = (sha256(text).hexdigest().encode() for text in (before, manifest.read_bytes()))
        for path in (folder / "plan.json", folder / "suite.json"):
            path.write_bytes(path.read_bytes().replace(old, new))
        yield


def main(count, first=0):
    with running_peer() as peer:
        census = compare_mutants(range(first, first + count), peer)
    groups = ("Finding the handoff", "Files", "Syntax", "Records", "EvalArc errors", "EvalArc warnings")
    reachable = {name for name, code in CODES.items() if code.group in groups}
    for kind in KINDS:
        print(f"{kind}: {census.accepted[kind]:,} of {census.tried[kind]:,} accepted")
        print(f"  never reached: {' '.join(sorted(reachable - census.codes[kind]))}")
    print(f"different on purpose: {dict(census.on_purpose)}")
    print(f"disagreements: {len(census.disagreements)}", *census.disagreements, sep="\n")
    return bool(census.disagreements)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
