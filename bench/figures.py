"""Measure the large shapes, print the table, and put it and the chart into docs/performance.md.

An argument names a folder in which the evidence is kept, and used again.
"""

import os
import platform
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from bench.chart import bar_chart
from bench.commands import alone, peer, portable, verify
from bench.evidence import LARGE_SHAPES, Evidence, size_in_mib
from bench.measure import Times, peak_mib
from stream_verify._io.threads import usable_cpus

ROUNDS = 3
_DOCS = Path(__file__).parents[1] / "docs"
_FIGURES = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end -->)", re.DOTALL)


class Row(NamedTuple):
    shape: str
    size_mib: float
    seconds: dict[str, float]
    peaks_mib: list[float]

    def cells(self) -> dict[str, str]:
        return {
            "Shape": f"`{self.shape}`",
            "MiB": f"{self.size_mib:.0f}",
            **{name: f"{seconds:.2f}" for name, seconds in self.seconds.items()},
            "Peer ÷ default": f"**{self.seconds['Peer'] / self.seconds['Default']:.1f}×**",  # noqa: RUF001
            "Peak MiB: one core, default, peer": ", ".join(f"{peak:.0f}" for peak in self.peaks_mib),
        }


def measure(shape: str, evidence: Evidence) -> Row:
    folder = evidence.shape(shape)
    commands = {
        "One core": ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *verify(folder, "--jobs=1")],
        "Default": verify(folder),
        "Portable": portable(folder),
        "Peer": peer(folder),
        "SHA-256": alone("sha256", folder),
        "`orjson.loads`": alone("orjson_loads", folder),
    }
    times = Times()
    times.add_rounds(commands, 1)
    times.add_rounds({name: command for name, command in commands.items() if name != "Portable"}, ROUNDS - 1)
    peaks = [peak_mib(commands[name]) for name in ("One core", "Default", "Peer")]
    return Row(shape, size_in_mib(folder), times.medians(), peaks)


def table(rows: list[Row]) -> str:
    titles = list(rows[0].cells())
    lines = [titles, ["---", *["--:"] * (len(titles) - 1)], *(list(row.cells().values()) for row in rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def setting() -> str:
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    sha = "with" if "sha_ni" in cpu["flags"].split() else "without"
    return (
        f"Seconds, as medians of {ROUNDS} rounds, and one round for Portable.\n"
        f"{usable_cpus()} cores of an {cpu['model name']} at {float(cpu['cpu MHz']) / 1000:.1f} GHz, "
        f"{sha} SHA instructions; Python {platform.python_version()}; evalarc {version('evalarc')}.\n"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        evidence = Evidence(Path(sys.argv[1] if sys.argv[1:] else root))
        with ThreadPoolExecutor(2) as builders:  # All are built before any is timed.
            list(builders.map(evidence.shape, LARGE_SHAPES))
        rows = [measure(shape, evidence) for shape in LARGE_SHAPES]
    figures = f"{table(rows)}\n{setting()}"
    print(figures)
    page = _DOCS / "performance.md"
    page.write_text(_FIGURES.sub(lambda _: figures, page.read_text("utf-8")), "utf-8")
    pairs = {row.shape: (row.seconds["Default"], row.seconds["Peer"]) for row in rows}
    (_DOCS / "speed.svg").write_text(bar_chart(pairs), "utf-8")


if __name__ == "__main__":
    main()
