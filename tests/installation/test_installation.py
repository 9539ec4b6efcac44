"""The package as users get it: as a wheel, from git, and dropped into a plugins folder."""

import os
import shutil
import site
import sys
import venv
import zipfile

import fiftyone as fo
import pytest

from support.processes import CHECKOUT, run

pytestmark = pytest.mark.slow

NOT_SHIPPED = ("tests/", "training/", "benchmarks/", "docs/", "scripts/")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree's files, so that uncommitted work is tested too."""
    clone = tmp_path_factory.mktemp("source") / "agenticvision-main"
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for file in filter(lambda file: (CHECKOUT / file).exists(), listed.splitlines()):
        (clone / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / file, clone / file)
    run("git", "init", cwd=clone)
    run("git", "add", ".", cwd=clone)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "-m.",
        cwd=clone,
    )
    return clone


@pytest.fixture
def python(tmp_path):
    """An environment that borrows this one's packages, but does not have AgenticVision."""
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    packages = run(python, "-c", "import site; print(site.getsitepackages()[0])").strip()
    with open(f"{packages}/borrowed.pth", "w") as borrowed:
        borrowed.write(site.getsitepackages()[0])
    return python


def test_the_wheel_holds_every_module_and_data_file(clone, tmp_path):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, clone)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name.removeprefix("agenticvision/") for name in wheel.namelist()}
    files = run("git", "ls-files", cwd=clone).splitlines()
    needed = {
        f
        for f in files
        if f.endswith(".py")
        or f.startswith(("agent/", "curation/", "engine/", "storage/", "vision/"))
    }
    assert {file for file in needed if not file.startswith(NOT_SHIPPED)} <= packed
    assert {"fiftyone.yml", "panels/web/bundle.js", "py.typed"} <= packed
    assert not any(name.startswith(NOT_SHIPPED) for name in packed)


def test_installed_from_git_it_runs_the_main_job_and_is_quick_to_repeat(
    clone, python, name, folder
):
    run(python, "-m", "pip", "install", "--no-deps", "--ignore-installed", f"git+file://{clone}")
    start = [python.with_name("agv"), "start", folder, "--dataset", name, "--no-app"]
    assert run(*start, cwd=folder).count("3 processed") == 2
    dataset = fo.load_dataset(name)
    assert dataset.exists("restored_filepath").count() == 2
    assert "motorcycle" in dataset.distinct("auto_labels.detections.label")
    assert dataset.list_brain_runs()
    assert run(*start, cwd=folder).count("0 processed, 3 already up to date") == 2


def test_a_checkout_in_the_plugins_folder_needs_no_installing(clone, python, dataset, tmp_path):
    script = (
        "import importlib.util, fiftyone.operators as foo;"
        "assert importlib.util.find_spec('agenticvision') is None;"
        "operator = '@agenticvision/plugin/tag_degradations';"
        f"foo.execute_operator(operator, {{'dataset': {dataset.name!r}}})"
    )
    run(
        python,
        "-c",
        script,
        cwd=tmp_path,
        env=os.environ | {"FIFTYONE_PLUGINS_DIR": str(clone.parent)},
    )
    dataset.reload()
    assert dataset.distinct("degradations.classifications.label") == ["haze", "noise"]
