"""A package that only comes with another can go away with that one's next release."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.processes import CHECKOUT, run

pytestmark = pytest.mark.slow

OURS = {"agenticvision", "benchmarks", "releases", "scripts", "support", "training"}
NOT_SHIPPED = ("tests/", "training/", "benchmarks/", "docs/", "scripts/")
RUN_IN_ANOTHER_ENVIRONMENT = {"curation/collect/browser_agent.py"}


def imported_modules(file):
    for node in ast.walk(ast.parse((CHECKOUT / file).read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


def names_of(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def test_every_imported_package_is_declared():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for_developers = names_of(extras.pop("dev"))
    for_users = names_of(project["dependencies"]).union(*map(names_of, extras.values()))
    providers = packages_distributions()

    undeclared = set()
    files = set(run("git", "ls-files", "*.py", cwd=CHECKOUT).splitlines())
    for file in files - RUN_IN_ANOTHER_ENVIRONMENT:
        declared = for_users | for_developers if file.startswith(NOT_SHIPPED) else for_users
        for module in set(imported_modules(file)) - OURS - sys.stdlib_module_names:
            if declared.isdisjoint(map(canonicalize_name, providers.get(module, []))):
                undeclared.add(f"{module} in {file}")
    assert undeclared == set()
