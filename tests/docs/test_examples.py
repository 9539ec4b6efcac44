"""Every Python example runs: those of the manual, and those of the docstrings."""

import inspect
import re

import fiftyone as fo
import pytest

import agenticvision as agv
from scripts.reference import examples_of, public_members, public_objects
from support.manual import DOCS, WRITTEN_PAGES, blocks_of

pytestmark = pytest.mark.slow

TUTORIAL = DOCS / "tutorial.md"
PAGES_WITH_OWN_TESTS = {TUTORIAL, DOCS / "adding-a-step.md"}

# An example that makes one of these calls gets that fixture.
FIXTURE_BY_CALL = {
    "agv.train(": "quick_training",
    "agv.fid(": "fid_weights",
    "execute_operator(": "plugin",
}


def manual_examples():
    for page in WRITTEN_PAGES:
        if page not in PAGES_WITH_OWN_TESTS:
            for number, block in enumerate(blocks_of(page, "python"), start=1):
                yield pytest.param(block.code, id=f"{page.name}-{number}")


def docstring_examples():
    for name, exported in public_objects().items():
        members = public_members(exported) if inspect.isclass(exported) else {}
        documented = {name: exported} | {f"{name}.{key}": value for key, value in members.items()}
        for full_name, owner in documented.items():
            for code in examples_of(owner):
                yield pytest.param(code, id=full_name)


@pytest.mark.parametrize("code", [*manual_examples(), *docstring_examples()])
def test_an_example_runs(code, workplace, hubs, request):
    names = {"agv": agv, "fo": fo}
    if re.search(r"\bdataset\b", code):
        names["dataset"] = request.getfixturevalue("harbour")
    for call, fixture in FIXTURE_BY_CALL.items():
        if call in code:
            request.getfixturevalue(fixture)

    exec(code, names)


def without_measurements(text):
    """Decimals, shares and times differ between processors and runs. Counts must be the same."""
    lines = [line.rstrip() for line in text.strip().splitlines()]
    return [re.sub(r"[-+]?\d+(\.\d+%?|%|[-:][-:\d]+)", "#", line).split() for line in lines]


def test_the_tutorial_prints_what_it_shows(workplace, capsys):
    names = {}
    printed = ""
    for block in blocks_of(TUTORIAL, "python", "text"):
        if block.language == "python":
            assert not printed, f"The output before line {block.line} is not shown."
            exec(block.code, names)
            printed = capsys.readouterr().out.replace(str(workplace), "/home/ann")
        else:
            assert without_measurements(printed) == without_measurements(block.code), printed
            printed = ""
    assert not printed
