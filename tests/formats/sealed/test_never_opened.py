"""An audit hook sees every file that Python opens."""

import hashlib
import os
import sys
from contextlib import suppress

import pytest

from stream_verify import check_sealed
from tests.evidence import DIGEST, GONE, codes
from tests.formats.sealed.test_codes import event, plus

SEALED = "sources/ridge-notice.txt"
_listeners = []


def _hook(name, arguments):
    if name == "open" and _listeners:
        with suppress(OSError):
            _listeners[0].append(os.stat(arguments[0]).st_ino)


sys.addaudithook(_hook)


@pytest.fixture
def check_unopened(folder):
    """The sealed file, and other names for it, are in the folder."""
    (folder / SEALED).write_text("secret")
    (folder / "soft").symlink_to(SEALED)
    (folder / "other").symlink_to("sources")
    os.link(folder / SEALED, folder / "hard")
    inodes = [(folder / name).stat().st_ino for name in (SEALED, "sources/valley-notice.txt")]

    def check(*records):
        opened = []
        _listeners.append(opened)
        try:
            results = check_sealed(*records)
        finally:
            _listeners.clear()
        assert inodes[0] not in opened
        assert inodes[1] in opened  # The hook does see what is hashed.
        return [codes(result) for result in results]

    return check


@pytest.mark.parametrize("user", ["/sources/0", "/generated_output"])
@pytest.mark.parametrize(
    "name",
    [
        SEALED,
        "./sources//ridge-notice.txt",
        "sources\\ridge-notice.txt",
        "soft",
        "other/ridge-notice.txt",
        "hard",
    ],
)
def test_under_another_name(record, check_unopened, user, name):
    changes = {f"{user}/path": name, f"{user}/sha256": hashlib.sha256(b"secret").hexdigest()}
    assert check_unopened(record(changes)) == [["SEALED_ALIAS"]]


def test_even_when_the_record_says_that_it_was_accessed(record, check_unopened):
    assert check_unopened(record({"/events": plus(event(40, "ridge-notice"))})) == [["SEALED_ACCESS"]]


@pytest.mark.parametrize(
    "fault",
    [
        {"/sources/2/id": "house-style"},
        {"/sources/2/zone": "Sealed"},
        {"/sources/2/path": f"sources/../{SEALED}"},
    ],
)
def test_even_when_its_own_entry_is_at_fault(record, check_unopened, fault):
    assert "SEALED_ALIAS" in check_unopened(record(fault | {"/sources/0/path": "hard"}))[0]


@pytest.mark.parametrize("fault", [{}, {"/events": GONE}])
def test_what_one_record_seals_none_opens(record, check_unopened, fault):
    unsealed = record({"/sources/2": GONE, "/sources/0/path": "hard", "/sources/0/sha256": DIGEST})
    assert check_unopened(unsealed, record(fault, "sealing.json"))[0] == ["SEALED_ALIAS"]


def test_nor_as_a_record(folder, check_unopened):
    assert check_unopened(folder / "record.json", folder / "soft") == [[], ["CASE_LOAD"]]


def test_a_fifo_or_device_is_refused_without_blocking(folder, record):
    os.mkfifo(folder / "pipe")
    (folder / "device").symlink_to("/dev/zero")
    results = check_sealed(
        record({"/sources/0/path": "pipe", "/generated_output/path": "device"}), folder / "pipe"
    )
    assert [codes(result) for result in results] == [
        ["OUTPUT_PATH", "ACCESSED_SOURCE_MISSING"],
        ["CASE_LOAD"],
    ]


def test_links_are_followed_only_inside_the_records_real_folder(folder, record, tmp_path):
    (folder / "inside").symlink_to("draft.txt")
    (tmp_path / "link.json").symlink_to(record({"/generated_output/path": "inside"}))
    assert check_sealed(tmp_path / "link.json")[0].ok
    (folder / "outside").symlink_to((folder / "draft.txt").rename(tmp_path / "sealed-too"))
    assert codes(check_sealed(record({"/generated_output/path": "outside"}))[0]) == ["OUTPUT_PATH"]


def test_a_loop_of_links_does_not_lead_out_of_the_folder(folder, record):
    (folder / "sources").rename(folder.parent / "outside")
    (folder / "out").symlink_to("../outside")
    (folder / "loop").symlink_to("loop")
    (folder / "sources").symlink_to("loop/../out")
    (result,) = check_sealed(record({}))
    assert not result.ok
    assert not [name for name in result.to_dict()["files"] if name.startswith(("sources", "out/"))]
