"""A summary equals the recomputed one at every depth. These tests try every place in each."""

import math

import pytest

from large_fixtures.shapes import write
from stream_verify import verify
from tests.evidence import GONE, change, copied, found, handoff, places

pytestmark = pytest.mark.usefixtures("each_scanner")

SUMMARIES = [
    ("repetition", "repetition.json"),
    ("comparison", "comparison.json"),
    ("suite", "suite.json"),
    ("suite", "plan.json"),
    ("suite", "jobs/strict/repetition.json"),
]
EXEMPT = ("/created_at", "/evalarc_version")


def other_values(pointer, value):
    """Values that are close to the right one."""
    if isinstance(value, bool):
        return [not value, int(value)]
    if pointer.endswith("duration_seconds"):
        return [-1]
    if pointer.endswith("/candidate"):
        return [""]
    if isinstance(value, float):
        return [math.nextafter(value, math.inf), bool(value)]
    if isinstance(value, int):
        return [value + 100, bool(value)]
    return [f"{value}!"] if isinstance(value, str) else [0]


@pytest.fixture
def faults_after(save):
    def prepare(kind, file):
        files = handoff(kind)
        folder = save(files)

        def faults(pointer, value):
            return found(verify(write({file: change(copied(files[file]), pointer, value)}, folder)))

        return faults, [(pointer, value) for pointer, value in places(files[file]) if pointer not in EXEMPT]

    return prepare


@pytest.mark.parametrize(("kind", "file"), SUMMARIES)
@pytest.mark.rule("E25", "E33", "E34", "E35", "E38", "E47", "E49", "E51")
@pytest.mark.slow
def test_any_other_value_is_one_finding_at_its_place(faults_after, kind, file):
    faults, each_place = faults_after(kind, file)
    for pointer, value in each_place:
        for other in other_values(pointer, value):
            if pointer == "/completed_attempts" and other is not True:
                continue  # The folders are then at fault: see test_repetition.py.
            # A row with another seed or ID is no case's row.
            row = pointer.removesuffix("/seed").removesuffix("/case_id")
            assert [place for _, *place in faults(pointer, other)] in ([[file, pointer]], [[file, row]])


@pytest.mark.parametrize(("kind", "file"), SUMMARIES)
@pytest.mark.slow
def test_any_member_or_item_that_is_gone_is_one_finding(faults_after, kind, file):
    faults, each_place = faults_after(kind, file)
    for pointer, _ in each_place:
        ((code, named, place),) = faults(pointer, GONE)
        parent, _, name = pointer.rpartition("/")
        if name.isdigit():
            assert (named, place) == (file, parent)
        else:
            assert (named, place) == (file, pointer)
            assert code == "MEMBER_MISSING" or pointer == "/schema_version"


@pytest.mark.parametrize(("kind", "file"), SUMMARIES)
def test_any_extra_member_or_item_is_one_finding(faults_after, kind, file):
    faults, each_place = faults_after(kind, file)
    for pointer, value in [("", {}), *each_place]:
        if isinstance(value, dict):
            assert faults(f"{pointer}/extra", None) == [("MEMBER_UNEXPECTED", file, f"{pointer}/extra")]
        elif isinstance(value, list):
            ((_, named, place),) = faults(
                pointer, [*value, value[-1] if value else {"seed": 1, "case_id": "a"}]
            )
            assert (named, place) in ((file, pointer), (file, f"{pointer}/{len(value)}"))


@pytest.mark.parametrize(("kind", "file"), SUMMARIES)
def test_arrays_are_in_order(faults_after, kind, file):
    faults, each_place = faults_after(kind, file)
    for pointer, value in each_place:
        if isinstance(value, list) and len(value) > 1:
            assert faults(pointer, value[::-1]), pointer


@pytest.mark.parametrize(("kind", "file"), SUMMARIES)
def test_the_time_and_version_are_exempt(faults_after, kind, file):
    faults, _ = faults_after(kind, file)
    for pointer in EXEMPT:
        assert faults(pointer, {"any": ["finite", 1e300] * 100}) == []
        if pointer[1:] in handoff(kind)[file]:
            assert faults(pointer, GONE) == []


@pytest.mark.parametrize(("kind", "file"), SUMMARIES)
@pytest.mark.slow
def test_numbers_compare_by_value_unless_declared_int(faults_after, kind, file):
    faults, each_place = faults_after(kind, file)
    for pointer, value in each_place:
        if type(value) is int:
            is_strict = file.endswith("repetition.json") and pointer in (
                "/requested_attempts",
                "/completed_attempts",
            )
            assert faults(pointer, float(value)) == [("VALUE_INVALID", file, pointer)] * is_strict
        elif type(value) is float and value.is_integer():
            assert faults(pointer, int(value) or -0.0) == []
