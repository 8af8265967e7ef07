"""Time and peak memory of a whole process. It must exit 0, so a failure never counts as speed."""

import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from statistics import median

from pytest_benchmark.fixture import BenchmarkFixture

from bench.commands import Command

# Linux counts a parent's memory into its child's peak, so the parent has to be a small one.
_SMALL_PARENT = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


# Without bytecode, each start would compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def peak_mib(command: Command) -> float:
    """Of the process, or of its largest child."""
    return float(subprocess.check_output([sys.executable, "-I", "-S", "-c", _SMALL_PARENT, *command]))


class Times(defaultdict[str, list[float]]):
    """Seconds, by the name of the command."""

    def __init__(self) -> None:
        super().__init__(list)

    def add_rounds(self, commands: Mapping[str, Command], rounds: int) -> None:
        """Each round runs every command once, so that a slow spell of the machine meets them all."""
        for _ in range(rounds):
            for name, command in commands.items():
                self[name].append(seconds(command))

    def medians(self) -> dict[str, float]:
        return {name: median(times) for name, times in self.items()}


class Race:
    """pytest-benchmark times the command named `ours`, and the others run between its rounds."""

    def __init__(self, benchmark: BenchmarkFixture) -> None:
        self._benchmark = benchmark

    def __call__(self, rounds: int, ours: Command, **others: Command) -> Times:
        times = Times()
        self._benchmark.pedantic(  # type: ignore[no-untyped-call]
            lambda: times.add_rounds({"ours": ours}, 1),
            setup=lambda: times.add_rounds(others, 1),
            rounds=rounds,
        )
        self._benchmark.extra_info.update(times)
        return times
