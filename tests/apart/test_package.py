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
        run(scripts / "pip", "install", "--quiet", package, env=os.environ | environment)
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
        command = scripts / "stream-verify"
        assert run(command, "verify", "examples/suite", cwd=tmp_path).startswith("PASS verified suite")
        assert run(command, "batch", "examples", "--policy=examples/policy.toml", cwd=tmp_path).startswith(
            "PASS 4"
        )
        assert run(command, "sealed", "--self-test", cwd=tmp_path).endswith("PASS self_test\n")
        (package,) = tmp_path.glob("venv/lib/*/site-packages/stream_verify")
        assert {"py.typed", "result.schema.json"} < set(os.listdir(package))
        return run(command, "--version").split()[-1]

    return install


@pytest.mark.parametrize("python", PYTHONS)
def test_one_wheel_serves_every_python(built, scanner_after_installing, python):
    if not shutil.which(python):
        pytest.skip(f"needs {python}")
    (wheel,) = built.glob("*-cp310-abi3-*.whl")
    assert scanner_after_installing(wheel, python) == "native"


@pytest.mark.parametrize(("compiler", "scanner"), [("cc", "native"), ("no-such-compiler", "portable")])
def test_the_sdist(built, scanner_after_installing, compiler, scanner):
    (sdist,) = built.glob("*.tar.gz")
    assert scanner_after_installing(sdist, CC=compiler) == scanner


def test_the_sdist_on_free_threaded_python(built, scanner_after_installing):
    if not shutil.which("python3.14t"):
        pytest.skip("needs python3.14t")
    (sdist,) = built.glob("*.tar.gz")
    assert scanner_after_installing(sdist, "python3.14t") == "portable"


def test_from_git(scanner_after_installing):
    assert scanner_after_installing(f"git+{ROOT.as_uri()}") == "native"
