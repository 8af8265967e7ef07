"""Fuzz the native sieve under ASan and UBSan, against the portable one and the model.

tox -e fuzz -- SECONDS
"""

import importlib.util
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import atheris

NATIVE = "stream_verify._scan._native"
SOURCE = Path(__file__).parents[2] / "stream_verify/_scan/native/module.c"


def build_and_run(seconds):
    """The sanitizers' runtime must be loaded before Python is, so the fuzzing is a child process."""
    with tempfile.TemporaryDirectory() as folder:
        library, corpus = Path(folder, "_native.so"), Path(folder, "corpus")
        flags = ["-O1", "-g", "-fsanitize=address,undefined,fuzzer-no-link", "-fno-sanitize-recover=all"]
        include = f"-I{sysconfig.get_paths()['include']}"
        subprocess.run(["clang", *flags, include, "-shared", "-fPIC", SOURCE, "-o", library], check=True)
        corpus.mkdir()
        environment = {
            **os.environ,
            "LD_PRELOAD": str(Path(atheris.path(), "asan_with_fuzzer.so")),
            "ASAN_OPTIONS": "detect_leaks=0",  # Python itself leaks at exit; test_native.py covers leaks.
            "PYTHONMALLOC": "malloc",
        }
        command = [sys.executable, "-m", "tests.scan.fuzz", library, corpus, f"-max_total_time={seconds}"]
        return subprocess.run([*command, "-max_len=2048", "-print_final_stats=1"], env=environment).returncode


def fuzz(library, arguments):
    specification = importlib.util.spec_from_file_location(NATIVE, library)
    sys.modules[NATIVE] = importlib.util.module_from_spec(specification)
    from tests.scan import model

    cramped = model.TIGHT._replace(key_length=20, key_count=45, key_bytes=300, head_bytes=90, row_bytes=20)

    def check(data):
        step = 1 + len(data) % 23
        pieces = [data[start : start + step] for start in range(0, len(data), step)]
        expected = model.expected(data)
        assert model.outcome(model.native(), [data]) == expected
        assert model.outcome(model.native(), pieces) == expected
        assert model.outcome(model.portable(), pieces) == expected
        limited = model.outcome(model.native(limits=cramped), [data])
        assert limited in (expected, model.REFUSED)
        assert model.outcome(model.native(limits=cramped), pieces) == limited

    for number, sample in enumerate(model.SAMPLES):
        Path(arguments[0], str(number)).write_bytes(sample)
    atheris.Setup([sys.argv[0], *arguments], check)
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit(build_and_run(int(sys.argv[1])))
    fuzz(sys.argv[1], sys.argv[2:])
