"""Damage logs at random. The verifier must never crash, and must verify only what `zipfile` reads the same.

python -m tests.formats.inspect.fuzz COUNT
"""

import io
import json
import random
import struct
import sys
import tempfile
from collections import Counter
from pathlib import Path

from stream_verify._runs.texts import TextFile
from tests.evidence import GONE, change, copied, places
from tests.formats.inspect.logs import (
    NAN,
    check_file,
    entry,
    inner,
    make_log,
    members_of,
    packed,
    plain_log,
    with_events,
    zipfile,
)

EDGES = (0, 1, 8, 30, 93, 0x7075, 0x7FFF, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF)
ODD_VALUES = (
    GONE,
    None,
    True,
    -1,
    0,
    2,
    10**400,
    1e308,
    NAN,
    -float("inf"),
    "",
    "C",
    [],
    [[]],
    [None],
    {},
    {"a": {}},
)


def zips():
    members = members_of(plain_log())
    yield from (
        packed(members, method)
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
    )
    limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 100
    try:
        with_zip64 = packed([("samples/1_epoch_1.json", b"superseded"), *members.items()])
    finally:
        zipfile.ZIP64_LIMIT = limit
    yield with_zip64


def damaged(rng, content):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        records = [at for at in range(len(data)) if data.startswith(b"PK", at)] or [0]
        place = rng.choice([rng.randrange(len(data) + 1), rng.choice(records) + rng.randrange(0, 56, 2)])
        source = rng.choice(records)
        new = rng.choice(
            [
                rng.randbytes(1),
                struct.pack("<I", rng.choice(EDGES))[: rng.choice([2, 4])],
                data[source : source + rng.randrange(99)],
            ]
        )
        data[place : place + rng.choice([len(new)] * 4 + [0, rng.randrange(99)])] = new
    return bytes(data)


def read_by_zipfile(content):
    """None where it refuses. It minds fields that no rule needs, such as the version that made a member."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = [
                name for name in archive.namelist() if name == "header.json" or name.startswith("samples/")
            ]
            return {name: json.loads(archive.read(name)) for name in names if name.endswith(".json")}
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        return None


def fuzz_zips(rng, path, count):
    originals, verdicts = list(zips()), Counter()
    honest = read_by_zipfile(originals[0])
    for _ in range(count):
        path.write_bytes(content := damaged(rng, rng.choice(originals)))
        checked = check_file(path)
        assert checked.errors or (checked.run.score == 0.75 and read_by_zipfile(content) in (honest, None)), (
            content
        )
        verdicts[next(iter(checked.errors), "verified")] += 1
    return verdicts


def rich_log():
    mean = inner("mean")
    entries = [
        entry("all", 0, "grouped", metric=mean, group_key="topic", all="groups"),
        entry("aggregate", 0.5, key="a", agg=mean, on_missing="skip"),
        entry("lower", 0, "ci", level=0.9, cluster="document"),
        entry("lower2", 0, "ci_wilson", cluster="document"),
        entry("C", 0, "frequency", categories=["C"], normalize=True),
        entry("perplexity_per_seq", 1),
        entry("perplexity_per_token", 1),
    ]
    log = make_log(
        [[{"a": 1}, {"a": "I"}]] * 3, entries, reduced=[{"a": 0.5}] * 3, reducer="mean", version="0.3.1"
    )
    log["samples"][0]["scores"]["grade"] |= {
        "history": [{"value": {"a": 1}, "provenance": {"author": "reviewer"}}],
        "metadata": {"num_tokens": 2, "sum_log_probs": 0},
    }
    log["samples"][1] |= {"error": {"message": "It broke."}, "invalidation": {}}
    log["eval"]["config"] |= {"limit": [0, 3], "epochs_reducer": ["mean"]}
    log["results"] |= {
        "early_stopping": {"early_stops": [{"id": 1, "epoch": 3}]},
        "headline": {"metric": "all"},
    }
    return log


def agreeing_log():
    """Its figures agree, so that a changed log often gets as far as its run."""
    by_topic = {"metric": inner("mean"), "group_key": "topic", "all": "groups"}
    entries = [entry(name, 1, "grouped", **by_topic) for name in ("all", "art", "law")]
    entries += [
        entry("stderr", 0, cluster="document"),
        entry("perplexity_per_token", 1),
        entry("accuracy", 1),
    ]
    log = make_log([[1, 1], [1, NAN], [1, 1]], entries, reduced=[1, 1, 1])
    model = {"model": "judge", "config": {"temperature": 0}}
    log["eval"] |= {"model_roles": {"grader": [model]}, "shards": {"selection": "count", "sample_count": 3}}
    log["eval"]["scorers"][0]["options"] = {"model": model, "model_role": "grader"}
    log["plan"] = {"steps": [{"solver": "prompt", "params": {"cot": True}}], "config": {"seed": 1}}
    content = [{"type": "text", "text": "Look"}, {"type": "image", "image": "attachment://a"}]
    log["samples"][0] |= {
        "input": [{"role": "user", "content": content, "tool_calls": [{"function": "f"}]}],
        "choices": ["x", "y"],
        "target": ["A"],
        "attachments": {"a": "data:"},
        "output": {"choices": [{"message": {"content": content}}]},
        "limit": {"type": "token"},
    }
    log["samples"][0]["scores"]["grade"] |= {"answer": "A", "metadata": {"num_tokens": 2, "sum_log_probs": 0}}
    return log


def fuzz_values(rng, path, count):
    originals, verdicts = [plain_log(), rich_log(), agreeing_log()], Counter()
    for _ in range(count):
        log = copied(with_events(rng.choice(originals)))
        log["status"] = rng.choice(["success", "cancelled"])
        reducer = rng.choice([None, "mean", "median", "mode", "max", "collect", "pass_at_2", "custom"])
        log["results"]["scores"][0]["reducer"] = log["reductions"][0]["reducer"] = reducer
        for _ in range(rng.randint(1, 3)):
            value = rng.choice(ODD_VALUES)
            change(log, rng.choice(list(places(log)))[0], value if value is GONE else copied(value))
        path.write_text(json.dumps(log))
        checked = check_file(path, allow_unchecked=True, texts=rng.choice([None, TextFile()]))
        assert checked.run is None or sum(len(page.case_ids) for page in checked.run.cases.pages()) == len(
            checked.run.cases
        )
        verdicts[next(iter(checked.errors), "verified")] += 1
    return verdicts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for fuzz in (fuzz_zips, fuzz_values):
            print(fuzz.__name__, dict(fuzz(random.Random(1), Path(folder, "run.eval"), int(sys.argv[1]))))
