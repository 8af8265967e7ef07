"""A file may be read before its turn. That is bounded, and never shows in the result."""

import gc
import json

import pytest

from large_fixtures.documents import repetition_files
from large_fixtures.extremes.parts import minified, spliced, with_trace
from stream_verify import verify
from stream_verify._meter.crew import Crew
from stream_verify._meter.meter import Meter
from stream_verify._model import limits
from stream_verify._model.findings import Refusal
from stream_verify._readers import json_file
from stream_verify._rules.evaluation import SELECTION
from stream_verify._sources.folder import Folder
from stream_verify._sources.interface import File
from tests.evidence import codes, evaluation

MIB = limits.MIB


@pytest.mark.usefixtures("each_sieve")
@pytest.mark.parametrize(
    ("build", "stops_early"),
    [
        (lambda: with_trace(json.dumps("x" * 2 * MIB)), False),
        (lambda: with_trace(minified({f"{number:020}": 0 for number in range(90_000)})), True),
        (lambda: spliced(json.dumps("x" * 2 * MIB), "cases_sha256"), True),
        (lambda: spliced(json.dumps([{"case_id": "x" * 1024}] * 2048), "cases"), True),
    ],
    ids=["trace", "keys", "head", "rows"],
)
def test_reading_ahead_stops_once_much_is_held(save, monkeypatch, build, stops_early):
    monkeypatch.setattr(json_file, "_BYTES_AHEAD", MIB // 2)
    folder, read = Folder(str(save(build()))), []
    file = File("evaluation.json", folder.entry("evaluation.json"))
    with json_file.sieving(Meter(folder, Crew(1), read.append), file, SELECTION) as begun:
        begun.read_ahead()
        assert (sum(read) <= MIB) is stops_early
        assert json.loads(begun.finish())["cases"] == []
    assert sum(read) == file.entry.size


@pytest.mark.parametrize(("end", "code"), [("}", "LIMIT_EXCEEDED"), ("]", "JSON_SYNTAX")])
def test_a_refused_row_gives_one_result_however_much_was_read(save, monkeypatch, end, code):
    monkeypatch.setattr(limits, "CHECK_NAMES", 1)
    monkeypatch.setattr("stream_verify._meter.meter.CHUNK_BYTES", 512)
    files = repetition_files([evaluation()] * 2)
    files |= {path: json.dumps(files[path])[:-1] + end for path in files if path.startswith("attempts")}
    folder = save(files)
    expected = verify(folder)
    assert codes(expected) == [code] * 2
    for ahead in (0, 3_000):
        monkeypatch.setattr(json_file, "_BYTES_AHEAD", ahead)
        assert verify(folder) == expected


@pytest.mark.parametrize("padding", [0, 2 * MIB])
def test_a_refused_file_is_let_go_without_the_garbage_collector(save, padding):
    files = repetition_files([evaluation() | {"padding": "x" * padding}] * 5)
    folder = save(
        files | {path: json.dumps(files[path])[:-1] for path in files if path.startswith("attempts")}
    )
    gc.collect()
    gc.disable()
    try:
        assert codes(verify(folder, jobs=3)) == ["FILE_CUT_OFF"] * 5
        assert not [each for each in gc.get_objects() if type(each) in (Refusal, json_file.Sieving)]
    finally:
        gc.enable()
