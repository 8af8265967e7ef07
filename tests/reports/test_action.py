import os
import subprocess
import sys

import pytest
import yaml

from tests.evidence import ROOT, needs

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]


def test_inputs_reach_the_script_only_through_the_environment():
    assert not any("${{" in step["run"] for step in STEPS)
    used = {value for step in STEPS[1:] for value in step["env"].values()}
    assert used > {f"${{{{ inputs.{name} }}}}" for name in ACTION["inputs"] if name != "comment"}
    assert "inputs.comment == 'true'" in STEPS[2]["if"] and "token" not in str(STEPS[1]["env"]).lower()


@needs("bash")
@pytest.mark.parametrize("scripts", ["bin", "Scripts"])
def test_the_install_finds_the_scripts_folder_of_each_system(tmp_path, scripts):
    python = tmp_path / "python3"  # As `venv` it copies itself, and as `pip` it says where it is.
    python.write_text(
        f'#!/bin/sh\nif [ "$3" = pip ]; then echo "$0"; else mkdir -p "$4/{scripts}"; '
        f'cp "$0" "$4/{scripts}/python"; fi'
    )
    python.chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "RUNNER_TEMP": "a b", "GITHUB_OUTPUT": "out"}
    pip = subprocess.check_output(["bash", "-ec", STEPS[0]["run"]], env=environment, cwd=tmp_path, text=True)
    assert pip == f"a b/stream-verify/{scripts}/python\n"
    assert (tmp_path / "out").read_text().split("\n") == [
        f"program=a b/stream-verify/{scripts}/stream-verify",
        f"python=a b/stream-verify/{scripts}/python",
        "",
    ]


@needs("bash")
@pytest.mark.parametrize(
    ("arguments", "exit_code"), [("", 0), ("--strict\n--min-score 0.9\n", 1), ("; true", 2)]
)
def test_the_script(save, tmp_path, arguments, exit_code):
    folder = save("suite").rename(tmp_path / "-a $(b) 'c'")
    (tmp_path / "my policy.toml").write_text("version = 1\n[suite]")
    environment = dict.fromkeys(STEPS[1]["env"], "") | {
        "PROGRAM": f"{sys.prefix}/bin/stream-verify",
        "GITHUB_STEP_SUMMARY": "summary.md",
        "RUNNER_TEMP": ".",
        "EVIDENCE": folder.name,
        "COMMAND": "verify",
        "POLICY": "my policy.toml",
        "ARGUMENTS": arguments,
    }
    done = subprocess.run(["bash", "-ec", STEPS[1]["run"]], env=os.environ | environment, cwd=tmp_path)
    assert done.returncode == exit_code
    assert (tmp_path / "summary.md").exists() == (tmp_path / "stream-verify.md").exists() == (exit_code < 2)


@needs("bash")
def test_the_script_runs_a_diff(save, tmp_path):
    folder = save("comparison")
    environment = dict.fromkeys(STEPS[1]["env"], "") | {
        "PROGRAM": f"{sys.prefix}/bin/stream-verify",
        "GITHUB_STEP_SUMMARY": "summary.md",
        "RUNNER_TEMP": ".",
        "OLD": f"{folder}/baseline.json",
        "EVIDENCE": f"{folder}/current.json",
        "COMMAND": "diff",
        "ARGUMENTS": "--require-no-regressions",
    }
    done = subprocess.run(["bash", "-ec", STEPS[1]["run"]], env=os.environ | environment, cwd=tmp_path)
    assert done.returncode == 1
    assert "1 regressed, 1 improved" in (tmp_path / "stream-verify.md").read_text()


@needs("bash")
def test_the_script_runs_a_table(tmp_path):
    environment = dict.fromkeys(STEPS[1]["env"], "") | {
        "PROGRAM": f"{sys.prefix}/bin/stream-verify",
        "GITHUB_STEP_SUMMARY": "summary.md",
        "RUNNER_TEMP": ".",
        "EVIDENCE": str(ROOT / "examples/board"),
        "COMMAND": "table",
    }
    subprocess.run(["bash", "-ec", STEPS[1]["run"]], env=os.environ | environment, cwd=tmp_path, check=True)
    assert "toy/medium" in (tmp_path / "stream-verify.md").read_text()


@needs("actionlint", "git")
def test_actionlint_is_content(tmp_path):
    """It reads an action through a workflow that uses it, and checks scripts only in workflows."""
    use = {"uses": "./", "with": dict.fromkeys(ACTION["inputs"], "x")}
    workflow = {
        "on": {"workflow_dispatch": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}},
        "jobs": {"verify": {"runs-on": "ubuntu-latest", "steps": [use, *STEPS]}},
    }
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".github/workflows/verify.yml").write_text(yaml.safe_dump(workflow))
    (tmp_path / "action.yml").write_bytes((ROOT / "action.yml").read_bytes())
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run(["actionlint"], cwd=tmp_path, check=True)
