"""Build the package from what is committed, install it each way, and run it from another folder."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.evidence import ROOT

PYTHONS = ["python3.10", "python3.11", "python3.12", "python3.13"]


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def run_every_command(command, folder):
    def says(*arguments):
        return run(command, *arguments, cwd=folder)

    for kind in ("suite", "inspect", "eval-set", "lm-eval", "harbor"):
        path = f"examples/{kind}"
        (folder / "policy.toml").write_text(says("policy", path))
        for arguments in (
            ["verify", path, "--policy=policy.toml"],
            ["diff", path, path, "--max-drop=1"],
            ["table", path],
        ):
            assert says(*arguments, "--html=page.html").startswith("PASS")
            assert "</html>" in (folder / "page.html").read_text()
        assert len(says("cases", path, "--csv").splitlines()) > 2
    assert says("batch", "examples", "--policy=examples/policy.toml").startswith("PASS")
    assert says("table", "examples/board", "--claims=examples/board/README.md").startswith("PASS")
    assert says("explain", "METRIC_MISMATCH").startswith("METRIC_MISMATCH")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """`build` makes the wheel from the sdist, so a file that the sdist lacks is noticed."""
    checkout = tmp_path_factory.mktemp("checkout")
    run("git", "clone", "--quiet", ROOT, checkout)
    run(sys.executable, "-m", "build", checkout)
    return checkout / "dist"


@pytest.fixture
def scanner_after_installing(tmp_path):
    def install(package, python=sys.executable, **environment):
        run(python, "-m", "venv", tmp_path / "venv")
        scripts = tmp_path / "venv/bin"
        run(scripts / "pip", "install", "--quiet", "--no-cache-dir", package, env=os.environ | environment)
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
        command = scripts / "stream-verify"
        run_every_command(command, tmp_path)
        assert run(command, "sealed", "examples/sealed/record.json", cwd=tmp_path).startswith("PASS")
        assert run(command, "sealed", "--self-test", cwd=tmp_path).endswith("PASS self_test\n")
        (package,) = tmp_path.glob("venv/lib/*/site-packages/stream_verify")
        assert {"py.typed", "result.schema.json", "diff.schema.json", "table.schema.json"} < set(
            os.listdir(package)
        )
        return run(command, "--version").split()[-1]

    return install


def needs_python(python):
    if not shutil.which(python):
        pytest.skip(f"needs {python}")


@pytest.mark.parametrize("python", PYTHONS)
def test_one_wheel_serves_every_python_with_no_compiler(built, scanner_after_installing, python):
    needs_python(python)
    (wheel,) = built.glob("*-cp310-abi3-*.whl")
    assert scanner_after_installing(wheel, python, CC="no-such-compiler") == "native"


@pytest.mark.parametrize("python", [PYTHONS[0], PYTHONS[-1]])
@pytest.mark.parametrize(("compiler", "scanner"), [("cc", "native"), ("no-such-compiler", "portable")])
@pytest.mark.parametrize("source", ["sdist", "git"])
def test_from_source(built, scanner_after_installing, source, compiler, scanner, python):
    needs_python(python)
    (package,) = built.glob("*.tar.gz") if source == "sdist" else [f"git+{ROOT.as_uri()}"]
    assert scanner_after_installing(package, python, CC=compiler) == scanner


def test_the_sdist_on_free_threaded_python(built, scanner_after_installing):
    needs_python("python3.14t")
    (sdist,) = built.glob("*.tar.gz")
    assert scanner_after_installing(sdist, "python3.14t") == "portable"


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_each_way_on_this_python(built, scanner_after_installing, source):
    packages = {"wheel": min(built.glob("*.whl")), "sdist": min(built.glob("*.tar.gz"))}
    assert scanner_after_installing(packages.get(source, f"git+{ROOT.as_uri()}")) == "native"
