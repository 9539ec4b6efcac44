"""The manual agrees with the code, and with itself."""

import inspect
import re
from collections import Counter
from functools import cache

import pytest

import agenticvision as agv
from agenticvision.core.settings import Settings
from scripts.reference import FOLDER, examples_of, generated_files, public_objects
from support.manual import DOCS, WRITTEN_PAGES, tokens_of
from support.processes import CHECKOUT

# The server sets these for its own processes.
INTERNAL_SETTINGS = {"role", "confined"}


@cache
def anchors_of(page):
    """Returns the anchors that GitHub gives the page's headings."""
    tokens = tokens_of(page)
    headings = [tokens[index + 1] for index, t in enumerate(tokens) if t.type == "heading_open"]
    slugs = [re.sub(r"[^\w\- ]", "", heading.content.lower()) for heading in headings]
    return {
        slug.replace(" ", "-") + (f"-{number}" if number else "")
        for slug, count in Counter(slugs).items()
        for number in range(count)
    }


def links_of(page):
    children = [child for token in tokens_of(page) for child in token.children or ()]
    targets = [child.attrGet("href") or child.attrGet("src") for child in children]
    return [target for target in targets if target and "://" not in target]


def test_the_reference_is_current():
    written = {path: path.read_text("utf-8") for path in FOLDER.glob("*.md")}

    assert written == generated_files(), "Run scripts/generate."


def test_every_public_call_has_an_example():
    functions = {
        name: value for name, value in public_objects().items() if not inspect.isclass(value)
    }

    assert [name for name, function in functions.items() if not examples_of(function)] == []


@pytest.mark.parametrize("page", [*WRITTEN_PAGES, FOLDER / "README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in links_of(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)

    assert broken == []


def test_the_readme_lists_every_page():
    pages = {f"docs/{page.name}" for page in DOCS.glob("*.md")}

    assert pages - set(links_of(CHECKOUT / "README.md")) == set()


def test_the_files_that_the_manual_names_exist():
    text = "".join(page.read_text("utf-8") for page in WRITTEN_PAGES)
    folders = "|".join(path.name for path in CHECKOUT.iterdir() if path.is_dir())
    paths = set(re.findall(rf"`((?:{folders})/[\w/.]+\.(?:py|yaml|json|csv|jsonl))`", text))
    paths |= {f"benchmarks/{name}.py" for name in re.findall(r"-m benchmarks\.(\w+)", text)}
    paths.discard("curation/labels/remove_tiny_boxes.py")  # The reader writes it.

    assert [path for path in sorted(paths) if not (CHECKOUT / path).exists()] == []


def test_every_setting_is_described():
    described = set(re.findall(r"AGV_\w+", (DOCS / "installation.md").read_text("utf-8")))
    settings = {f"AGV_{name.upper()}" for name in Settings.model_fields.keys() - INTERNAL_SETTINGS}

    assert described == settings


def test_the_changelog_begins_with_this_release():
    first_release = re.search(r"^## (.+)", (CHECKOUT / "CHANGELOG.md").read_text("utf-8"), re.M)

    assert first_release[1] == agv.__version__
