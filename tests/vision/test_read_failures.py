"""Only a file that is really gone or damaged may be called so, since its sample gets removed."""

import os
import struct
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from PIL import AvifImagePlugin, Image, WebPImagePlugin

from agenticvision.core.errors import Cause
from agenticvision.vision.pixels import resize
from support import reading
from support.clips import write_clip
from support.photos import photo, save
from support.reading import cause_of

IMAGES = [".jpg", ".png", ".webp", ".tif", ".gif", ".bmp", ".avif", ".heic"]
VIDEOS = [".mp4", ".mkv"]

each_reader = pytest.mark.parametrize("suffix", [".jpg", ".mp4", ".pdf"])
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux's limits and /proc.")


def write(path, width=128, height=96, frames=40):
    pixels = resize(photo("coffee"), width, height)
    if path.suffix in VIDEOS:
        return write_clip(path, [np.roll(pixels, 7 * row, axis=0) for row in range(frames)])
    return save(path, pixels)


@pytest.fixture(scope="module")
def in_a_child():
    """Forks from a new process: this one has threads, and freed memory that no limit reaches."""
    with ProcessPoolExecutor(1, get_context("spawn")) as parent:
        yield lambda *call: parent.submit(reading.in_a_fork, *call).result()


@each_reader
def test_a_file_that_is_gone_is_missing(tmp_path, suffix):
    assert cause_of(tmp_path / f"a{suffix}") is Cause.MISSING


@each_reader
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>" * 20])
def test_a_file_that_is_not_what_its_name_says_is_damaged(tmp_path, suffix, content):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(content)
    assert cause_of(path) is Cause.DAMAGED


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("suffix", [*IMAGES, *VIDEOS, ".pdf"])
def test_a_cut_off_file_is_damaged(tmp_path, suffix):
    path = write(tmp_path / f"a{suffix}")
    assert cause_of(path) is None

    os.truncate(path, path.stat().st_size // 2)
    assert cause_of(path) is Cause.DAMAGED


@each_reader
def test_a_link_into_an_unmounted_disk_is_inaccessible(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.symlink_to(tmp_path / "disk" / path.name)
    assert cause_of(path) is Cause.INACCESSIBLE


@each_reader
def test_a_folder_is_inaccessible(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.mkdir()
    assert cause_of(path) is Cause.INACCESSIBLE


@on_linux
@each_reader
def test_a_failing_read_is_inaccessible(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.symlink_to("/proc/self/mem")  # It opens, and reading its start gives an I/O error.
    assert cause_of(path) is Cause.INACCESSIBLE


@pytest.mark.slow
@each_reader
def test_a_file_without_permission_is_inaccessible(tmp_path, in_a_child, suffix):
    path = write(tmp_path / f"a{suffix}")
    path.chmod(0)
    assert in_a_child(reading.without_privileges, path) is Cause.INACCESSIBLE


@pytest.mark.slow
@each_reader
def test_a_lack_of_file_handles_is_no_damage(tmp_path, in_a_child, suffix):
    path = write(tmp_path / f"a{suffix}")
    assert in_a_child(reading.without_file_handles, path) is Cause.INACCESSIBLE


@pytest.mark.filterwarnings("ignore:image file could not be identified")
@pytest.mark.parametrize(
    ("suffix", "plugin"), [(".webp", WebPImagePlugin), (".avif", AvifImagePlugin)]
)
def test_an_image_whose_library_is_missing_is_unusable(tmp_path, monkeypatch, suffix, plugin):
    path = write(tmp_path / f"a{suffix}")
    monkeypatch.setattr(plugin, "SUPPORTED", False)
    assert cause_of(path) is Cause.UNUSABLE


@pytest.mark.parametrize(("suffix", "codec"), [(".jpg", "jpeg_decoder"), (".png", "zip_decoder")])
def test_an_image_whose_codec_is_missing_is_unusable(tmp_path, monkeypatch, suffix, codec):
    path = write(tmp_path / f"a{suffix}")
    monkeypatch.delattr(Image.core, codec)
    assert cause_of(path) is Cause.UNUSABLE


UNCOMPRESSED_TIFF = struct.pack("<HHIH", 259, 3, 1, 1)
JPEG_XL_TIFF = struct.pack("<HHIH", 259, 3, 1, 50002)


@pytest.mark.parametrize(
    ("suffix", "known", "unknown"),
    [
        pytest.param(".tif", UNCOMPRESSED_TIFF, JPEG_XL_TIFF, id="compression"),
        pytest.param(".jpg", b"\xff\xc0\x00\x11\x08", b"\xff\xc0\x00\x11\x0c", id="12 bits"),
        pytest.param(".jpg", b"\xff\xc0\x00\x11", b"\xff\xc5\x00\x11", id="hierarchical"),
        pytest.param(".mkv", b"V_MPEG4/ISO/AVC", b"V_MAKERS/OWN/00", id="video codec"),
    ],
)
def test_a_coding_that_no_decoder_knows_is_unusable(tmp_path, suffix, known, unknown):
    path = write(tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes().replace(known, unknown, 1))
    assert cause_of(path) is Cause.UNUSABLE


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("drawing.svg", b"<svg xmlns='http://www.w3.org/2000/svg'/>"),
        ("scan.dcm", bytes(128) + b"DICM"),
        ("jpeg_xl.jpg", b"\xff\x0a" + bytes(99)),
        ("recorder.dav", b"MAKER" * 99),
        ("cinema.r3d", b"MAKER" * 99),
    ],
)
def test_a_format_that_we_do_not_read_is_unusable(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content)
    assert cause_of(path) is Cause.UNUSABLE


def test_a_pdf_with_a_password_is_unusable(tmp_path):
    path = write(tmp_path / "a.pdf")
    keys = b"/O <%s> /U <%s>" % (b"ab" * 32, b"cd" * 32)
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 %s >>\n/Root" % keys
    path.write_bytes(path.read_bytes().replace(b"/Root", lock))
    assert cause_of(path) is Cause.UNUSABLE


@pytest.mark.slow
@on_linux
@pytest.mark.parametrize("suffix", [*IMAGES, *VIDEOS, ".pdf"])
def test_a_lack_of_memory_is_no_damage(tmp_path, in_a_child, suffix):
    """Each limit stops the decoder at another point."""
    path = write(tmp_path / f"a{suffix}", 800, 600, frames=2)
    causes = {
        in_a_child(reading.with_little_memory, path, megabytes)
        for megabytes in (1, 2, 4, 8, 16, 32)
    }
    assert causes - {None} == {Cause.FAILED}
