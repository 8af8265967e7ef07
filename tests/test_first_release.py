"""Release 0.1.0 (commit 1e48070) wrote `golden/release-0.1.0.json` about itself. All of it must still hold.

Its receipt, policy and batch file are opened in test_promises.py.
"""

import inspect
import json
from operator import attrgetter

import pytest

import stream_verify
from tests.evidence import ROOT

RELEASE = json.loads((ROOT / "tests/golden/release-0.1.0.json").read_text())
WORDING = {"message", "error", "scope"}  # These keys stay, but their text is for people.


def as_far_as(old, new):
    """`new`, without the keys that were added since, and with the old wording."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {
            key: old[key] if key in WORDING else as_far_as(old[key], new[key]) for key in old.keys() & new
        }
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def test_names():
    assert set(RELEASE["names"]) <= set(stream_verify.__all__)


@pytest.mark.parametrize("name", RELEASE["signatures"])
def test_each_argument_is_as_it_was_and_new_ones_are_optional_keywords(name):
    now = [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(attrgetter(name)(stream_verify)).parameters.values()
    ]
    old = RELEASE["signatures"][name]
    assert [each for each in now if each in old] == old
    assert all(kind == "KEYWORD_ONLY" and default for _, kind, default in (e for e in now if e not in old))


@pytest.mark.parametrize("name", RELEASE["flags"])
def test_flags(command, name):
    assert set(RELEASE["flags"][name]) <= set(command(name, "--help").out.split())


def test_codes(command):
    page = command("explain").out
    assert [code for code in RELEASE["codes"] if f"| `{code}` |" not in page] == []


@pytest.mark.parametrize("arguments", RELEASE["results"])
def test_each_key_of_a_result_has_the_value_that_it_had(command, monkeypatch, arguments):
    monkeypatch.chdir(ROOT)
    old, ran = RELEASE["results"][arguments], command(*arguments.split(), "--json")
    assert (as_far_as(old, ran.json), ran.exit_code) == (old, old["exit_code"])
