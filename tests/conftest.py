"""The tests get a MongoDB, a home and a plugins folder of their own."""

import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from support.processes import free_port

SCRATCH = Path(tempfile.mkdtemp(prefix="agv-tests-"))
PORT = free_port()

# What takes a model a minute to work out is worked out by one worker. They inherit the variable.
_SHARED = Path(os.environ.setdefault("AGV_TESTS_SHARED", str(SCRATCH / "shared")))
(SCRATCH / "cache").mkdir()
for _kind in ("captions", "sentences", "weights"):
    (_SHARED / _kind).mkdir(parents=True, exist_ok=True)
    (SCRATCH / "cache" / _kind).symlink_to(_SHARED / _kind)

# Before FiftyOne is imported. A database folder would not do: FiftyOne joins any running database.
os.environ.update(
    FIFTYONE_DATABASE_URI=f"mongodb://127.0.0.1:{PORT}",
    FIFTYONE_PLUGINS_DIR=str(SCRATCH / "plugins"),
    FIFTYONE_SHOW_PROGRESS_BARS="false",
    FIFTYONE_DO_NOT_TRACK="true",
    AGV_HOME=str(SCRATCH / "home"),
    AGV_CACHE=str(SCRATCH / "cache"),
    # Tests run side by side, and threads that spin while they wait would starve the others.
    OMP_WAIT_POLICY="PASSIVE",
    OPENBLAS_NUM_THREADS="1",
    YOLO_CONFIG_DIR=str(SCRATCH),
    YOLO_OFFLINE="true",
    AWS_EC2_METADATA_DISABLED="true",
    # Keeps Ray on loopback. It is read at import, and ultralytics imports Ray before our tests do.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
)
# Without bytecode, each of the programs that the tests start compiles the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_unconfigure():
    shutil.rmtree(SCRATCH, ignore_errors=True)


@pytest.fixture(scope="session")
def database():
    import atexit

    from fiftyone.core.odm import database as odm

    from agenticvision.storage.mongodb import install_mongodb

    folder = SCRATCH / "mongo"
    folder.mkdir()
    options = ["--dbpath", folder, "--port", str(PORT), "--bind_ip", "127.0.0.1", "--nounixsocket"]
    with subprocess.Popen([install_mongodb(), *options], stdout=subprocess.DEVNULL) as server:
        yield
        # At exit FiftyOne would wait half a minute for the server that we are about to stop.
        atexit.unregister(odm._delete_non_persistent_datasets_if_allowed)
        server.kill()


@pytest.fixture
def name(database, tmp_path_factory, monkeypatch):
    """A dataset name that is free, and a home in which nothing has been computed."""
    import fiftyone as fo

    monkeypatch.setenv("AGV_HOME", str(tmp_path_factory.mktemp("home")))
    name = f"test-{uuid.uuid4().hex[:8]}"
    yield name
    if fo.dataset_exists(name):
        fo.delete_dataset(name)


@pytest.fixture(scope="session")
def three_photos(tmp_path_factory):
    """Made once, since encoding them takes longer than most tests."""
    from support.photos import save, spoilt

    photos = tmp_path_factory.mktemp("three_photos")
    save(photos / "clean.png", spoilt("motorcycle"))
    save(photos / "hazy.jpg", spoilt("china", haze=3))
    save(photos / "noisy.png", spoilt("astronaut", noise=3))
    return photos


@pytest.fixture
def folder(three_photos, tmp_path):
    """A clean photo, a noisy one and a hazy one, which the test may change."""
    return shutil.copytree(three_photos, tmp_path / "photos", copy_function=shutil.copy)


@pytest.fixture
def dataset(name, folder):
    """The three photos, in a dataset made with plain FiftyOne."""
    import fiftyone as fo

    dataset = fo.Dataset(name, persistent=True)
    dataset.add_samples([fo.Sample(filepath=str(path)) for path in sorted(folder.iterdir())])
    return dataset


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory):
    """The name of a real open_clip model with random weights."""
    from support.models import build_open_clip

    return f"open_clip:{build_open_clip(tmp_path_factory.mktemp('tiny_clip'))}"


@pytest.fixture(scope="session")
def plugin(database):
    from agenticvision.commands.installation import install_plugin

    return install_plugin()


@pytest.fixture
def root(tmp_path):
    """A delivery with one image, for `support.deliveries` to label."""
    from support.deliveries import BLANK
    from support.photos import save

    save(tmp_path / "set" / "train" / "images" / "a.jpg", BLANK)
    return tmp_path / "set"
