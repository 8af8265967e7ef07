import subprocess
import sys
from pathlib import Path

_EXAMPLE = Path(__file__).parents[2] / "examples" / "evaluation"
_PROGRAM = """
import sys
from stream_verify._cli.main import main
before = set(sys.modules)
assert main(["verify", sys.argv[1]]) == 0
print(*set(sys.modules) - before, file=sys.stderr)
"""


def test_a_lone_evaluation_loads_nothing_that_only_other_work_needs():
    process = subprocess.run(
        [sys.executable, "-c", _PROGRAM, _EXAMPLE], capture_output=True, text=True, check=True
    )
    loaded = {name.removeprefix("stream_verify.") for name in process.stderr.split()}
    assert "_formats.evalarc.evaluation" in loaded
    libraries = {"lxml", "tomllib", "jinja2", "fsspec", "urllib3", "tarfile", "threading", "tempfile"}
    ours = {"_runs.builder", "_runs.statistics", "_core.case_values", "_engine.batch", "_policy.policy"}
    other_formats = {f"_formats.{name}.detect" for name in ("inspect", "lm_eval", "harbor", "eval_set")}
    assert not loaded & (libraries | ours | other_formats)
