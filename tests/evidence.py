"""Build a handoff, change one thing, and see what is found."""

import json
import os
import random
import shutil
from functools import cache
from pathlib import Path

import pytest

from large_fixtures.cases import BRIEF
from large_fixtures.documents import make_evaluation
from large_fixtures.shapes import small_handoffs

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared/evidence"
KINDS = ("evaluation", "repetition", "comparison", "suite")
DIGEST = "ab" * 32
GONE = object()

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="there is no ../shared folder")


def needs(*programs):
    """CI installs every program, so there a missing one fails."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing) and not os.environ.get("CI"), reason=f"needs {missing}")


@cache
def _handoffs(seed):
    return json.dumps(small_handoffs(random.Random(seed), BRIEF))


def handoff(kind, seed=0):
    """A valid handoff of four cases, as documents by path. No two documents share a value.

    In the evaluation, case 1 fails. The suite's jobs are `reference` (resolved), `lenient`
    (accepted) and `strict` (rejected, with two required dimensions).
    """
    return json.loads(_handoffs(seed))[kind]


def runs(count):
    """Handoffs of each kind in turn, all different: run-00, run-01 and so on."""
    return {
        f"run-{number:02}/{path}": content
        for number in range(count)
        for path, content in handoff(KINDS[number % 4], number // 4).items()
    }


def evaluation(*statuses, seed=0, **options):
    """Its first cases have these statuses, and the rest pass."""

    def status_of(index):
        return statuses[index] if index < len(statuses) else "passed"

    return make_evaluation(random.Random(seed), options.pop("style", BRIEF), status_of=status_of, **options)


def copied(value):
    return json.loads(json.dumps(value))


def change(document, pointer, value):
    """Set the value at a JSON Pointer. GONE removes it, and a function maps it."""
    *steps, last = pointer.split("/")[1:]
    parent = document
    for step in steps:
        parent = parent[int(step) if isinstance(parent, list) else step]
    key = int(last) if isinstance(parent, list) else last
    if value is GONE:
        del parent[key]
    else:
        parent[key] = value(parent[key]) if callable(value) else value
    return document


def places(value, pointer=""):
    """Each pointer below `value`, with what it points to."""
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield f"{pointer}/{step}", inner
            yield from places(inner, f"{pointer}/{step}")


def found(result, severity="error"):
    return [(item.code, item.file, item.pointer) for item in result.findings if item.severity == severity]


def codes(result, severity="error"):
    return [code for code, _, _ in found(result, severity)]


def only_error(result):
    assert (result.verified, result.exit_code) == (False, 2)
    (finding,) = (item for item in result.findings if item.severity == "error")
    return finding


def verdict(result):
    """All that a result says, apart from the hashes of the bytes."""
    return {key: value for key, value in result.to_dict().items() if key not in ("files", "fingerprint")}
