"""`--follow-links`, for a store in which every file is a link."""

import os

import pytest

from stream_verify import verify, verify_many
from tests.evidence import codes, handoff, only_error
from tests.io.packing import members_of, zipped

SUITE = members_of(handoff("suite"))


@pytest.fixture
def store(tmp_path):
    """A snapshot, laid out as in the Hugging Face cache."""

    def store(members):
        for number, (name, content) in enumerate(members):
            blob, link = tmp_path / f"blobs/{number}", tmp_path / "snapshot" / name
            for path in (blob, link):
                path.parent.mkdir(parents=True, exist_ok=True)
            blob.write_bytes(content)
            link.symlink_to(os.path.relpath(blob, link.parent))
        return tmp_path / "snapshot"

    return store


@pytest.mark.parametrize("verb", ["verify", "batch"])
@pytest.mark.parametrize(
    "path", ["run", "run/suite.json", "run.zip", "run.zip!/", "latest", "latest/suite.json"]
)
def test_links_are_followed_only_on_request(store, check, command, verb, path):
    snapshot = store([*members_of(handoff("suite"), "run/"), ("run.zip", zipped(SUITE))])
    (snapshot / "latest").symlink_to("run")
    arguments = (verb, f"{snapshot}/{path}", "--json", "--jobs=1")
    refused = command(*arguments)
    assert (refused.exit_code, "--follow-links" in refused.json["error"]) == (2, True)
    assert command(*arguments, "--follow-links").json["files"] == check("suite").to_dict()["files"]


@pytest.mark.parametrize("follow_links", [False, True])
@pytest.mark.parametrize(("target", "cause"), [("nowhere", "dangling"), ("0", "loop")])
def test_a_link_that_leads_nowhere_is_named(store, tmp_path, follow_links, target, cause):
    snapshot = store(SUITE)
    (tmp_path / "blobs/0").unlink()
    (tmp_path / "blobs/0").symlink_to(target)
    finding = only_error(verify(snapshot, follow_links=follow_links))
    assert (finding.code, finding.file, cause in finding.message) == ("SYMLINK", SUITE[0][0], True)


def test_a_special_file_stays_refused(store, tmp_path):
    snapshot = store(SUITE)
    (tmp_path / "blobs/0").unlink()
    os.mkfifo(tmp_path / "blobs/0")
    assert codes(verify(snapshot, follow_links=True)) == ["NOT_REGULAR"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_batch_names_a_loop_of_folders_and_ends(store, jobs):
    snapshot = store(members_of(handoff("suite"), "run/"))
    (snapshot / "up").symlink_to(".")
    results = {
        os.path.basename(item.path): item for item in verify_many(snapshot, follow_links=True, jobs=jobs)
    }
    assert (set(results), results["run"].ok) == ({"run", "up"}, True)
    assert "loop" in only_error(results["up"]).message


def test_resuming_sees_a_change_behind_a_link(store, tmp_path, command):
    arguments = ("batch", store(SUITE), "--output", tmp_path / "o.jsonl", "--resume", "--json", "--jobs=1")
    assert [command(*arguments, "--follow-links").json["reused"] for _ in range(2)] == [False, True]
    (tmp_path / "blobs/1").write_text("{}")
    assert command(*arguments, "--follow-links").exit_code == 2
