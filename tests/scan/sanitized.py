"""Run the scanner's tests on C that is built with ASan and UBSan: as usual, and on the scalar path.

tox -e sanitize
"""

import importlib.util
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

SOURCES = sorted((Path(__file__).parents[2] / "stream_verify/_scan/native").glob("*.c"))


def build(compiler, library, *flags):
    sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    python = [f"-I{sysconfig.get_path('include')}", "-DPy_LIMITED_API=0x030A0000", "-shared", "-fPIC"]
    subprocess.run([compiler, "-O1", "-g", *sanitizers, *flags, *python, *SOURCES, "-o", library], check=True)


def run_module(runtime, *arguments):
    """The sanitizers' runtime must be loaded before Python is, so this takes a child process."""
    environment = {
        **os.environ,
        "LD_PRELOAD": str(runtime),
        "ASAN_OPTIONS": "detect_leaks=0",  # Python itself leaks at exit; test_native.py covers leaks.
        "PYTHONMALLOC": "malloc",
    }
    return subprocess.run([sys.executable, "-m", *arguments], env=environment).returncode


def load(library):
    """Put it in the place of the installed extension."""
    specification = importlib.util.spec_from_file_location("stream_verify._scan._native", library)
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    from stream_verify._scan import backend

    assert backend.native is module
    return module


def build_and_test(*flags):
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        build("gcc", library := Path(folder, "_native.so"), *flags)
        return run_module(runtime, "tests.scan.sanitized", library)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(build_and_test() or build_and_test("-DSCANNER_SCALAR"))
    load(sys.argv[1])
    # A sanitizer ends the process, so its report must not be captured.
    tests = [
        "tests/scan/test_contract.py",
        "tests/scan/test_table.py",
        "tests/scan/test_cell_hashes.py",
        "tests/scan/test_record.py",
    ]
    sys.exit(pytest.main(["-q", "--capture=sys", "--hypothesis-profile=few", "-k", "not portable", *tests]))
