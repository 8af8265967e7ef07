import contextlib
import gc
import hashlib
import os
import shutil
import sys
import sysconfig
import tracemalloc
from pathlib import Path

import pytest

from tests.conftest import process
from tests.scan import model, table_model
from tests.scan.sanitized import SOURCES

CAN_COMPILE = (
    shutil.which((sysconfig.get_config_var("CC") or "cc").split()[0])
    and Path(sysconfig.get_path("include"), "Python.h").exists()
)


@pytest.mark.skipif(not (CAN_COMPILE or os.environ.get("CI")), reason="there is no compiler")
def test_the_native_scanner_runs_where_it_can_be_built():
    assert process("--version", env=os.environ | {"STREAM_VERIFY_PORTABLE": ""}).out.endswith(
        "scanner: native\n"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.slow
def test_repeated_calls_leak_nothing():
    native = pytest.importorskip("stream_verify._scan._native")
    large = b'{"t": [%b], "a": {%b}' % (
        b",".join([b'{"a": "%b"}' % (b"x" * 500)] * 50),
        b",".join(b'"key%d": 1' % number for number in range(2000)),
    )
    inputs = [*model.SAMPLES, large + b"}", large + b', "a": 1}', large + b', "o": [{"k": NaN}]}', large]

    def held_after(rounds):
        for data in inputs * rounds:
            model.native().feed(data[:1])  # abandoned half way
            with contextlib.suppress(model.ScanError):
                model.feed(model.native(), [data[:99], data[99:]])
        for _ in range(rounds):
            table_model.exercise(native, b'a\n"b"\na')
            cells = b'{"b":[1.5,"%b\\n"],"a":{}}\n2' % (b"x" * 20_000)
            native.hash_indented(cells, hashlib.sha256), native.digest_cells(cells)
            model.feed(model.native(model.Setting(model.ABRIDGED)), [b'{"l": [%b]}' % cells[:-2]])
        gc.collect()
        resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
        return tracemalloc.get_traced_memory()[0], resident_pages * os.sysconf("SC_PAGE_SIZE")

    tracemalloc.start()
    try:
        before, after = held_after(20), held_after(500)
    finally:
        tracemalloc.stop()
    assert after[0] - before[0] < 8_000  # less than one object a round
    assert after[1] - before[1] < 4_000_000  # One buffer left over in each round would be 12 MB.


def test_constants_are_returned_with_a_reference():
    """From 3.12 on, the Py_RETURN macros add none. A wheel that was built there would crash 3.10 and 3.11."""
    assert SOURCES
    assert [source.name for source in SOURCES if "Py_RETURN_" in source.read_text("utf-8")] == []
