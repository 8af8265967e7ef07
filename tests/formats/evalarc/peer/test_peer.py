import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from large_fixtures.documents import repetition_files
from large_fixtures.shapes import SHAPES, build
from stream_verify import verify
from tests.evidence import KINDS, SHARED, change, codes, copied, evaluation, handoff, needs_shared
from tests.formats.evalarc.peer.differential import compare_mutants
from tests.formats.evalarc.peer.worker import shared_values
from tests.io.packing import members_of, zipped

FLAGS = [[], ["--require-accepted"], ["--require-resolved"], ["--require-accepted", "--require-resolved"]]


def assert_drop_in(folder, peer, command):
    for flags in FLAGS:
        ran, theirs = command("verify", folder, "--json", *flags), peer(folder, *flags)
        assert ran.exit_code == theirs["exit_code"]
        assert ran.json.keys() >= theirs.keys() or not theirs["verified"]
        assert shared_values(ran.json) == shared_values(theirs) or not (
            theirs["verified"] or ran.json["verified"]
        )
    assert verify(folder, against=peer(folder)).findings == ()


@needs_shared
@pytest.mark.usefixtures("each_scanner")
def test_real_evidence_under_each_flag(peer, command):
    folders = [*(SHARED / "produced").iterdir(), SHARED / "published-suite"]
    assert len(folders) >= 14
    for folder in folders:
        assert_drop_in(folder.resolve(), peer, command)


@needs_shared
def test_the_published_suite():
    folder = (SHARED / "published-suite").resolve()
    result = verify(folder).to_dict()
    names = ("verified", "accepted", "accepted_jobs", "fully_resolved_jobs", "total_jobs", "exit_code")
    assert [*map(result.get, names), len(result["files"])] == [True, False, 2, 1, 3, 0, 12]
    assert verify(folder, require_accepted=True).exit_code == 1


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape not in ("small-handoffs", "examples")])
@pytest.mark.slow
def test_the_peer_accepts_every_shape(tmp_path, peer, command, shape):
    assert_drop_in(build(shape, tmp_path, scale=0.01), peer, command)


def test_evidence_that_evalarc_has_just_written(tmp_path, peer, command):
    def evalarc(line):
        subprocess.run([Path(sys.executable).with_name("evalarc"), *line.split()], cwd=tmp_path, check=True)

    local = "--task support-routing --backend local --trust-local --seeds 17"
    (tmp_path / "suite.toml").write_text(
        'schema_version = "evalarc.suite-config.v1"\nname = "Fresh"\n[[jobs]]\nid = "one"\nseeds = [17]\n'
        'task = "support-routing"\ncandidate = "agent"\nruntime.backend = "local"\n'
    )
    evalarc("init --reference --task support-routing agent")
    evalarc(f"evaluate agent {local} --output evaluation")
    evalarc(f"repeat agent {local} --attempts 2 --output repetition")
    evalarc("compare evaluation/evaluation.json repetition/attempts/0002/evaluation.json --output comparison")
    evalarc("suite suite.toml --trust-local --output suite")
    for kind in KINDS:
        assert_drop_in(tmp_path / kind, peer, command)


def test_mutants_get_the_same_verdict(peer):
    census = compare_mutants(range(250), peer)
    assert census.disagreements == []
    assert all(0 < census.accepted[kind] < census.tried[kind] for kind in KINDS)


def test_the_edge_of_the_tolerance(save, peer):
    rng, verdicts = random.Random(0), []
    for number in range(200):
        document = copied(evaluation(*rng.choices(["passed", "failed"], k=7), cases_per_seed=7))
        claims = list(document["dimensions"].values())
        shares = [rng.random() for _ in claims]
        for claim, share in zip(claims, shares, strict=True):
            claim["weight"] = share / sum(shares)
        error = rng.choice([1e-8, -1e-8])
        claims[0]["weight"] += error * (number % 2)
        document["score"] = sum(claim["weight"] * claim["score"] for claim in claims) + error * (
            1 - number % 2
        )
        folder = save({"evaluation.json": document})
        verdicts.append((verify(folder).verified, peer(folder)["verified"]))
    assert set(verdicts) == {(True, True), (False, False)}


def _edited(kind, file, edit):
    files = handoff(kind)
    return files | {file: edit(files[file])}


def _with_flags(first, second):
    files = copied(repetition_files([change(evaluation(seed=seed), "/task/flag", first) for seed in (0, 1)]))
    change(files["attempts/0002/evaluation.json"], "/task/flag", second)
    return files


WE_ACCEPT = {
    "litter": handoff("suite") | {"jobs/.DS_Store": ""},
    "an int for a float": _edited(
        "repetition", "repetition.json", lambda summary: summary | {"max_score": 1}
    ),
    "a wrapper folder": {"run/evaluation.json": evaluation()},
}
WE_REFUSE = {
    "RUNS_DISAGREE": _with_flags(1, True),
    "ENCODING": {"evaluation.json": evaluation() | {"note": "\ud800"}},
    "LIMIT_EXCEEDED": {"evaluation.json": json.dumps(evaluation())[:-1] + f', "n": 0.{"1" * 5000}}}'},
}


@pytest.mark.parametrize("files", WE_ACCEPT.values(), ids=WE_ACCEPT)
def test_what_only_we_accept(save, peer, files):
    folder = save(files)
    assert (verify(folder).verified, peer(folder)["verified"]) == (True, False)


def test_only_we_read_archives(save, peer):
    archive = save({"run.zip": zipped(members_of(handoff("suite")))}) / "run.zip"
    assert (verify(archive).verified, peer(archive)["verified"]) == (True, False)


@pytest.mark.parametrize(("code", "files"), WE_REFUSE.items(), ids=WE_REFUSE)
def test_what_only_we_refuse(save, peer, code, files):
    folder = save(files)
    assert (codes(verify(folder)), peer(folder)["verified"]) == ([code], True)
