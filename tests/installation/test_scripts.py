"""The choice of torch and of extras, with the real pip against an index of toy wheels."""

import os
import shutil
import subprocess
import sys
import venv
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from agenticvision.core import libraries
from agenticvision.core.errors import UnavailableError
from support.processes import CHECKOUT, run, serving_http


def publish(index, name, version, code=""):
    (index / name).mkdir(parents=True)
    with zipfile.ZipFile(index / name / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        about = f"{name}-{version}.dist-info"
        wheel.writestr(f"{name}.py", code)
        wheel.writestr(
            f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"
        )
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        files = [*wheel.namelist(), f"{about}/RECORD"]
        wheel.writestr(files[-1], "".join(f"{file},,\n" for file in files))


def program(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere PyPI's torch has no CUDA")
def test_torch_for_the_cpu_is_taken_as_a_pair_or_not_at_all(tmp_path):
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    shutil.copytree(os.path.dirname(pytest.importorskip("pip").__file__), packages / "pip")

    for index in ("whole", "half", "mismatched"):
        publish(tmp_path / index, "torch", "2.9.0+cpu")
    publish(tmp_path / "whole", "torchvision", "0.24.0+cpu")
    publish(tmp_path / "mismatched", "torchvision", "0.24.0", "raise RuntimeError")

    def installed_from(index, has_gpu=False):
        program(tmp_path / "bin" / "nvidia-smi", f"exit {int(not has_gpu)}")
        variables = {
            "PATH": f"{tmp_path}/bin:{os.environ['PATH']}",
            "AGV_TORCH_INDEX": f"{url}/{index}",
            "PIP_CONFIG_FILE": os.devnull,  # So that the toy index is the only one.
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        }
        run(CHECKOUT / "scripts" / "install-torch", python, env=variables)
        return sorted(path.stem for path in packages.glob("*.py"))

    with serving_http(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as url:
        assert installed_from("whole", has_gpu=True) == []
        assert installed_from("half") == []
        assert installed_from("mismatched") == []
        assert installed_from("whole") == ["torch", "torchvision"]


def test_extras_are_added_for_good_and_tools_only_on_request(tmp_path):
    shutil.copy(CHECKOUT / "pyproject.toml", tmp_path)
    program(tmp_path / "scripts" / "install-torch", "")
    shutil.copy(CHECKOUT / "scripts" / "install", tmp_path / "scripts")
    (tmp_path / ".venv").mkdir()
    program(tmp_path / ".venv" / "bin" / "agv", "")
    program(tmp_path / ".venv" / "bin" / "python", 'echo "$@"')
    program(tmp_path / "python", f'[ "$2" = venv ] || exec {sys.executable} -S "$@"')

    def install(*extras):
        command = [tmp_path / "scripts" / "install", *extras]
        variables = os.environ | {"PYTHON": str(tmp_path / "python")}
        return subprocess.run(command, env=variables, capture_output=True, text=True).stderr

    assert ".[collect,iqa,open-clip,spandrel,yolo]" in install()
    assert "no extra 'iqaa'" in install("iqaa")
    assert ".[collect,iqa,open-clip,ray,spandrel,yolo]" in install("ray")
    assert install() == ""
    with_all = install("all")
    assert "ray" in with_all and "dev" not in with_all
    assert "dev" in install("dev")


def test_a_missing_extra_names_its_command(tmp_path, monkeypatch):
    def refusal():
        with pytest.raises(UnavailableError) as error:
            libraries.import_extra("not_installed_anywhere", "iqa")
        return str(error.value)

    monkeypatch.setattr(libraries, "_PACKAGE", tmp_path)
    assert "-m pip install 'agenticvision[iqa]'" in refusal()

    (tmp_path / "pyproject.toml").touch()
    assert f"-m pip install --editable '{tmp_path}[iqa]'" in refusal()

    monkeypatch.setattr(sys, "prefix", str(tmp_path / ".venv"))
    assert f"`{tmp_path}/scripts/install iqa`" in refusal()
