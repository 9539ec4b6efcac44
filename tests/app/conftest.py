"""One App serves the browser tests. Set AGV_TEST_SCREENSHOTS to a folder to keep pictures of it."""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from fiftyone.core.odm import default_workspace_factory

from agenticvision.storage.projects import default_project
from agenticvision.storage.workspace import WORKSPACE
from support.browser import browsing, serving


@pytest.fixture(scope="session")
def server(database, tmp_path_factory):
    """Its link, and its home."""
    home = tmp_path_factory.mktemp("served")
    settings = {"AGV_HOME": str(home), "AGV_DATA_DIRS": str(tmp_path_factory.getbasetemp())}
    with serving(env=os.environ | settings) as link:
        yield link, home


@pytest.fixture(scope="session")
def browser_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("browser_cache")


@pytest.fixture
def show(server, browser_cache, name, monkeypatch, request):
    """Opens a dataset in a browser. No page may throw an error."""
    link, home = server
    monkeypatch.setenv("AGV_HOME", str(home))
    with browsing(cache=browser_cache) as app:
        errors = []
        app.page.on("pageerror", lambda error: errors.append(error.stack or ""))

        def show(dataset, bare=True):
            """The grid stands alone unless `bare` is False, so that a test opens its own panels."""
            if bare:
                dataset.save_workspace(WORKSPACE, default_workspace_factory(), overwrite=True)
            app.visit(urlsplit(link)._replace(path=f"/datasets/{dataset.name}").geturl())
            return app

        yield show
        # The next test has the same home, and must not meet this one's renamings or models.
        default_project().ontology.unlink(missing_ok=True)
        shutil.rmtree(default_project().models, ignore_errors=True)

        if screenshots := os.environ.get("AGV_TEST_SCREENSHOTS"):
            app.page.screenshot(path=Path(screenshots, f"{request.node.name}.png"))
        assert not [error for error in errors if "bundle.js" in error]
