import json
import signal
import subprocess
import sys
from itertools import count
from typing import NamedTuple

import pytest
from hypothesis import settings

from large_fixtures.shapes import write
from stream_verify import verify
from stream_verify._cli.main import main
from stream_verify._scan.backend import scanner_name
from tests.evidence import handoff

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.register_profile("few", settings.get_profile("seeded"), max_examples=40)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and the commands that it starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

COMMAND = (sys.executable, "-m", "stream_verify")


class Ran(NamedTuple):
    exit_code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


def process(*arguments, **options):
    """Run the command as users do."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=120, **options)
    return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())


@pytest.fixture(autouse=True)
def outside_github_actions(monkeypatch):
    for name in ("GITHUB_WORKSPACE", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def command(capsys):
    """Run the command in this process."""

    def run(*arguments):
        exit_code = main(list(map(str, arguments)))
        return Ran(exit_code, *capsys.readouterr())

    return run


@pytest.fixture(params=["native", "portable"])
def each_scanner(request, monkeypatch):
    monkeypatch.setenv("STREAM_VERIFY_PORTABLE", "1" if request.param == "portable" else "0")
    if scanner_name() != request.param:
        pytest.skip("the native scanner is not built")


@pytest.fixture
def save(tmp_path):
    """Write documents, or the handoff of a kind, to a new folder."""
    folders = (tmp_path / f"handoff-{number}" for number in count())

    def save(files, **json_style):
        return write(handoff(files) if isinstance(files, str) else files, next(folders), **json_style)

    return save


@pytest.fixture
def check(save):
    def check(files, **options):
        result = verify(save(files), **options)
        assert "INTERNAL_ERROR" not in [finding.code for finding in result.findings], result.findings
        return result

    return check


@pytest.fixture
def pile(tmp_path, monkeypatch):
    """Write files below `pile`, which is then a relative path."""
    monkeypatch.chdir(tmp_path)
    return lambda files: write(files, tmp_path / "pile")
