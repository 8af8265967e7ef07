import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

from bench.evidence import Evidence
from bench.measure import Race
from bench.scorecard import Scorecard

_SCORECARD = Scorecard()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--older", metavar="COMMAND", help="an older release's stream-verify, to compare with")
    parser.addoption("--evidence", metavar="FOLDER", help="keep what is built here, and use it again")


@pytest.fixture
def older(request: pytest.FixtureRequest) -> str:
    command: str | None = request.config.getoption("--older")
    return command or pytest.skip("needs --older=COMMAND")


@pytest.fixture(scope="session")
def evidence(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Evidence]:
    if kept := request.config.getoption("--evidence"):
        yield Evidence(Path(kept))
        return
    root = tmp_path_factory.mktemp("evidence")
    yield Evidence(root)
    shutil.rmtree(root)  # pytest would keep these gigabytes for three runs.


@pytest.fixture
def race(benchmark: BenchmarkFixture) -> Race:
    return Race(benchmark)


@pytest.fixture
def scorecard(request: pytest.FixtureRequest) -> Scorecard:
    _SCORECARD.subject = request.node.name.removeprefix("test_")
    return _SCORECARD


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    terminalreporter.section("measured")
    for line in _SCORECARD.lines:
        terminalreporter.line(line)
