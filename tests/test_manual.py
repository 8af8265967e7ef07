"""The manual's commands and snippets are run, and must print what it shows. `...` stands for any text."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from stream_verify._policy.conditions import CONDITIONS
from tests.evidence import ROOT, needs

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CI_PAGE = ROOT / "docs/gate-a-merge.md"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text())


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def shell(line):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(["bash", "-c", line], env=os.environ | {"PATH": path}, **streams)


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@needs("bash", "b3sum", "jq")
@pages_with("console")
def test_commands(page):
    for step in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        line, _, shown = step.partition("\n")
        ran = shell(line)
        pattern = ".*".join(map(re.escape, shown.strip().split("...")))
        assert re.fullmatch(pattern, ran.stdout.strip(), re.DOTALL), f"{line}\n{ran.stdout}"
        assert ran.returncode == int(line.partition("# exit ")[2] or 0), line


@pages_with("pycon")
def test_python_snippets(page):
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert attempted and not failed


@needs("bash")
def test_the_gitlab_job():
    job = yaml.safe_load(blocks(CI_PAGE, "yaml")[1])["evidence"]
    shutil.copytree("examples/suite", "evidence")
    shutil.copy("examples/policy.toml", ".")
    assert [shell(line).returncode for line in job["script"]] == [0]
    assert Path(job["artifacts"]["reports"]["junit"]).is_file()


@needs("actionlint", "git")
def test_the_github_workflow():
    for folder in (".github/workflows", "tools/stream-verify"):
        Path(folder).mkdir(parents=True)
    Path(".github/workflows/evidence.yml").write_text(blocks(CI_PAGE, "yaml")[0])
    shutil.copy(ROOT / "action.yml", "tools/stream-verify")
    ran = shell("git init --quiet && actionlint")
    assert ran.returncode == 0, ran.stdout


def test_the_list_of_codes_is_what_explain_prints(command):
    assert (ROOT / "docs/codes.md").read_text() == command("explain").out


def test_every_condition_is_described():
    assert [item.name for item in CONDITIONS.values() if f"`{item.label}" not in CI_PAGE.read_text()] == []


def test_ci_runs_the_readmes_test_command():
    assert blocks(ROOT / "README.md", "sh")[1] in (ROOT / ".ci/run").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text() if anchor else "")
        assert anchor in ["", *(re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings)]
