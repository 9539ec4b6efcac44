import ast
import subprocess
import sys
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

import agenticvision as agv
from agenticvision.assistant.actions import actions
from agenticvision.engine.registry import load_steps
from scripts.generate import ROOT, STEPS, generated_files


def test_the_generated_files_are_current():
    stale = [path.name for path, text in generated_files().items() if path.read_text() != text]
    assert not stale, "Run scripts/generate."


def test_every_declared_step_is_registered_and_exported():
    declared = {
        node.name
        for layer in ("curation", "assistant", "server")
        for path in (ROOT / layer).rglob("*.py")
        if "@step(" in (source := path.read_text())
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef)
        and any(ast.unparse(decorator).startswith("step(") for decorator in node.decorator_list)
    }
    only_for_plans = {"back_up_project", "save_as_workflow"}
    assert only_for_plans <= actions().keys()
    assert declared - only_for_plans == {step.name for step in STEPS}
    assert all(getattr(agv, step.name) is step for step in STEPS)


def test_a_catalogue_refuses_a_repeated_name_and_a_plain_function():
    with pytest.raises(ValueError, match="More than one step is called split"):
        load_steps(agv.split, f"{agv.split.__module__}:split")
    with pytest.raises(TypeError, match="json:loads is not a step"):
        load_steps("json:loads")


def test_the_package_and_the_plugin_ask_for_the_same_fiftyone():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = {pin.name: pin.specifier for pin in map(Requirement, project["dependencies"])}
    manifest = yaml.safe_load((ROOT / "fiftyone.yml").read_text())
    assert SpecifierSet(manifest["fiftyone"]["version"]) == pins["fiftyone"]


@pytest.mark.parametrize("arguments", ["--help", "--version", "restore --help"])
def test_help_is_given_without_loading_any_library(arguments):
    command = [sys.executable, "-P", "-X", "importtime", "-m", "agenticvision", *arguments.split()]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"fiftyone", "numpy", "pydantic", "pymongo"}
