"""fsspec's own file systems. tests/apart has a real S3 server."""

import fsspec
import pytest

from stream_verify import verify, verify_many
from tests.evidence import KINDS, codes, handoff
from tests.io.packing import members_of, zipped


@pytest.fixture
def memory():
    file_system = fsspec.filesystem("memory")
    yield file_system
    file_system.store.clear()
    del file_system.pseudo_dirs[1:]


@pytest.mark.parametrize("kind", KINDS)
def test_a_url_gives_the_result_of_the_folder(save, memory, kind):
    members = members_of(handoff(kind))
    memory.pipe({f"/runs/one/{name}": data for name, data in members} | {"/runs/two.zip": zipped(members)})
    folder = save(kind)
    for url in (
        "memory://runs/one/",
        f"memory://runs/one/{kind}.json",
        "memory://runs/two.zip",
        f"file://{folder}",
    ):
        assert verify(url).to_dict() == verify(folder).to_dict()
    results = verify_many("memory://runs")
    assert [(result.path, result.ok) for result in results] == [
        ("memory://runs/one", True),
        ("memory://runs/two.zip", True),
    ]


def test_workers_read_urls_and_a_link_is_still_refused(save, tmp_path):
    folder = save("comparison")
    save("suite")
    (folder / "current.json").symlink_to((folder / "current.json").rename(folder / "moved"))
    assert sorted(codes(result) for result in verify_many(f"file://{tmp_path}", jobs=2)) == [[], ["SYMLINK"]]


def test_what_cannot_be_reached_and_no_password_in_the_result(memory, monkeypatch):
    assert codes(verify("memory://nowhere")) == ["FILE_MISSING"]
    result = verify("unknown://name:secret@place/run")
    assert codes(result) == ["EXTRA_MISSING"]
    assert "secret" not in repr(result) + str(result.to_dict())
    memory.pipe("/run/evaluation.json", b"{}")
    monkeypatch.setattr(type(memory), "_open", lambda *_, **__: 1 / 0)
    assert codes(verify("memory://run")) == ["READ_FAILED"]


def test_a_query_that_a_store_takes_for_a_part_of_the_name_is_not_shown(memory):
    memory.pipe("/run.zip?sig=a/secret", zipped(members_of(handoff("suite"))))
    memory.pipe("/evaluation.json?sig=secret", b"{")
    assert verify("memory://run.zip?sig=a/secret").ok
    (finding,) = verify("memory://evaluation.json?sig=secret").findings
    assert (finding.code, finding.file) == ("FILE_CUT_OFF", "evaluation.json")


def test_a_back_end_that_fails_at_once_is_no_missing_extra(memory, monkeypatch):
    memory.pipe("/run.zip", b"")
    monkeypatch.setattr(type(memory), "_open", lambda *_, **__: int("no ranges"))
    assert codes(verify("zip://run::memory://run.zip")) == ["READ_FAILED"]


def test_a_question_mark_in_a_folders_name_does_not_lead_to_another_folder(memory):
    memory.pipe({f"/{name}": data for name, data in members_of(handoff("comparison"))})
    memory.pipe("/comparison.json?/comparison.json", memory.cat("/comparison.json"))
    assert set(codes(verify("memory://comparison.json?/comparison.json"))) == {"FILE_MISSING"}
