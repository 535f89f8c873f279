"""The main job runs outside the checkout, installed from a wheel or from a git URL."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[2]
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir")


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def package_files(root):
    files = (path for path in (root / "a3c_cov").rglob("*") if path.is_file())
    return {p.relative_to(root): p.read_bytes() for p in files if "__pycache__" not in p.parts}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """A folder with a repository of the package, and an install `from_wheel` and `from_git`."""
    folder = tmp_path_factory.mktemp("install")
    repository = folder / "repository"
    shutil.copytree(CHECKOUT / "a3c_cov", repository / "a3c_cov")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, repository)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-C", repository)
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "All"]):
        call(*git, *words)
    call(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, repository)
    (wheel,) = folder.glob("*.whl")
    for name, origin in (("from_wheel", wheel), ("from_git", f"git+{repository.as_uri()}")):
        call(*PIP, "install", *OFFLINE, "--no-compile", "--target", folder / name, origin)
    return folder


@pytest.mark.parametrize("install", ["from_wheel", "from_git"])
def test_an_install_holds_every_file_of_the_package(work, install):
    installed, sources = package_files(work / install), package_files(work / "repository")
    assert installed.keys() == sources.keys()
    assert [name for name in sources if installed[name] != sources[name]] == []


# The two installs are the same byte for byte, so TensorFlow need be started from only one.
@pytest.mark.parametrize(
    ("install", "command"), [("from_wheel", "train"), ("from_git", "generate")]
)
def test_the_installed_command_tests_both_languages(work, install, command, tmp_path):
    for name in ("small.py", "small.c"):
        shutil.copy(CHECKOUT / "benchmarks" / "samples" / name, tmp_path)
    where = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(work / install)}}
    origin = f"import a3c_cov; assert a3c_cov.__file__.startswith({str(work)!r})"
    call(sys.executable, "-c", origin, **where)
    options = ("--executions=100", "--workers=1", "--no-mutation", "--only=grade")
    call(work / install / "bin" / "a3c-cov", command, ".", *options, **where)
    functions = json.loads((tmp_path / "generated_tests" / "summary.json").read_text())["functions"]
    assert sorted(function["language"] for function in functions) == ["c", "python"]
    assert all(function["tests"] >= 2 for function in functions)
    assert (tmp_path / "logs" / "train_0").is_dir() == (command == "train")


@pytest.mark.parametrize("module", ["a3c_cov.generate", "a3c_cov.train"])
def test_a_file_in_the_working_folder_is_not_imported_in_place_of_a_module(module, tmp_path):
    for name in ("argparse", "random", "numpy"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a target was imported')\n")
    environment = os.environ | {"PYTHONPATH": str(CHECKOUT)}
    call(sys.executable, "-m", module, "--help", cwd=tmp_path, env=environment)


def test_requirements_pin_every_dependency_within_its_range():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    lines = (CHECKOUT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in map(Requirement, group):
            assert versions[canonicalize_name(wanted.name)] in wanted.specifier
    assert not any("tensor" in name for name in project["dependencies"])
